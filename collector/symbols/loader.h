/* SPDX-License-Identifier: MIT */
/* What the shell and the dynamic loader would make of a name. */
#ifndef SYMBOLS_LOADER_H
#define SYMBOLS_LOADER_H

#include "base/text.h"

/* Returns the path of a program or a library, as "ls", "libc" or "libc.so.6"; or else the name. */
char *loader_find(struct text name);

/* Finds which implementation of an indirect function runs on this machine, by loading the library. */
bool loader_choice(const char *path, const char *function, uint64_t *address);

#endif
