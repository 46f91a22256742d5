/* SPDX-License-Identifier: MIT */
/* Other tools' files, which people give us by mistake. */
#ifndef BASE_KNOWN_FORMATS_H
#define BASE_KNOWN_FORMATS_H

#include "base/text.h"

/* How much of a file known_format_of() looks at. */
#define KNOWN_FORMAT_BYTES 512

#define TRACE_DAT_MAGIC "\x17\x08\x44tracing"

struct known_format {
	const char *pattern; /* for fnmatch(), against the first bytes, in which a NUL is a space */
	const char *what; /* completes "FILE is ..." */
	const char *remedy;
};

/* Returns the format of the file that begins with @start, or NULL. */
const struct known_format *known_format_of(struct text start);

/* Says that the file @name has that @format, and what to do with it. Returns -1. */
int known_format_fail(const struct known_format *format, const char *name);

#endif
