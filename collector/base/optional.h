/* SPDX-License-Identifier: MIT */
/* The libraries that a build can leave out, and what goes with them. */
#ifndef BASE_OPTIONAL_H
#define BASE_OPTIONAL_H

#include "base/base.h"

enum library { LIBRARY_ZLIB, LIBRARY_LIBDW, LIBRARY_BABELTRACE, LIBRARY_JANSSON, LIBRARIES };

struct optional_library {
	const char *name;
	const char *make_variable;
	const char *features;
	bool is_built_in;
};

extern const struct optional_library optional_libraries[LIBRARIES];

/* Fails, after saying why, if the library was left out. */
int check_is_built(enum library library, const char *feature);

#endif
