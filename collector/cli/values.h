/* SPDX-License-Identifier: MIT */
/* The values of options. Functions that fail have said why. */
#ifndef CLI_VALUES_H
#define CLI_VALUES_H

#include "base/text.h"

int parse_bounded_size(const char *option, const char *text, uint64_t least, uint64_t most,
		       uint64_t *bytes);
int parse_time(const char *option, const char *text, bool may_be_zero, uint64_t *ns);

/* Returns 0, in silence, unless all @size bytes are a number from 1 to @most. */
unsigned long parse_count(const char *text, size_t size, unsigned long most);

/* Takes an item off a list that has commas or spaces between them. It is empty at the end. */
struct text next_in_list(const char **list);

/* Returns the place of the name that was typed, in any letter case. */
int parse_choice(const char *what, struct text typed, const char *const *names, size_t count);

#endif
