/* SPDX-License-Identifier: MIT */
/* Sizes, times and counts, as people type and read them. */
#ifndef BASE_UNITS_H
#define BASE_UNITS_H

#include "base/base.h"

/*
 * These parse a size such as "1.5M", and a duration such as "1m30s". They return false if @text
 * is not one. A value that is too large becomes UINT64_MAX.
 */
bool parse_size(const char *text, uint64_t *bytes);
bool parse_duration(const char *text, uint64_t *ns);

/* Returned by value, so that format_size(n).text can be an argument. */
struct formatted {
	char text[32];
};

/* These return text such as "1.5 KiB", "90.0 s" and "1,000". */
struct formatted format_size(uint64_t bytes);
struct formatted format_duration(uint64_t ns);
struct formatted format_count(uint64_t count);

#endif
