/* SPDX-License-Identifier: MIT */
/* Sizes, times and counts, as people type and read them. */
#ifndef BASE_UNITS_H
#define BASE_UNITS_H

#include "base/base.h"

/* Both return false if the text is no such thing. Too large a value is UINT64_MAX. */
bool parse_size(const char *text, uint64_t *bytes);
bool parse_duration(const char *text, uint64_t *ns);

/* Returned by value, so that format_size(n).text can be an argument. */
struct formatted {
	char text[32];
};

struct formatted format_size(uint64_t bytes);
struct formatted format_duration(uint64_t ns);
struct formatted format_count(uint64_t count);

#endif
