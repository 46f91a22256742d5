/* SPDX-License-Identifier: MIT */
/* Writes a file that is no trace, such as a flame graph. An earlier FILE becomes FILE.old. */
#ifndef CLI_DOCUMENT_H
#define CLI_DOCUMENT_H

#include <stdio.h>

#include "reports/call_tree.h"

/* Has @write fill @path, or standard output for "-". Returns 0, or -1 after saying why. */
int write_document(const char *path, void (*write)(void *context, FILE *to), void *context);

/* Does that with a flame graph of @tree, and says where it is. */
int write_svg(const char *path, struct call_tree *tree);

/* Returns 0 unless writing @path for @option would replace the @input; and then -1, with an error. */
int check_spares_input(const char *option, const char *path, const char *input);

#endif
