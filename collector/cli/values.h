/* SPDX-License-Identifier: MIT */
/* Parses the values of options. @option is the option's name, for messages. */
#ifndef CLI_VALUES_H
#define CLI_VALUES_H

#include "base/text.h"

/* Parses a size such as 4M, from @least to @most. Returns 0, or -1 after saying why. */
int parse_bounded_size(const char *option, const char *text, uint64_t least, uint64_t most,
		       uint64_t *bytes);

/* Parses a time with a unit, such as 200ms. Returns 0, or -1 after saying why. */
int parse_time(const char *option, const char *text, bool may_be_zero, uint64_t *ns);

/*
 * Returns the number from 1 to @most that the @size bytes of @text are, or else 0. Prints
 * nothing.
 */
unsigned long parse_count(const char *text, size_t size, unsigned long most);

/* Takes the first item off a @list that has commas or spaces in it. Returns no text at the end. */
struct text next_in_list(const char **list);

/*
 * Returns the index in @names of what was @typed, in any case of letters. Otherwise says that it
 * is an unknown @what, and returns -1.
 */
int parse_choice(const char *what, struct text typed, const char *const *names, size_t count);

#endif
