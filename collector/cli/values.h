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

/* Parses a time from a trace's start. Reports print those in seconds, so the unit may be left out. */
int parse_trace_time(const char *option, const char *text, bool may_be_zero, uint64_t *ns);

/* Parses --top: a number of rows, or 0 for all, which becomes SIZE_MAX. */
int parse_top(const char *text, size_t *rows);

/*
 * Parses the @list of --pid, and gives each number to @take_pid and each name to @take_name. Only
 * commas divide names, which may have spaces. Returns 0; or -1 if one of those does, or after
 * saying why.
 */
int parse_tasks(const char *list, int (*take_pid)(void *context, uint32_t pid),
		int (*take_name)(void *context, const char *name), void *context);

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
