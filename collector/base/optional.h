/* SPDX-License-Identifier: MIT */
/* The libraries that a build can leave out, and the features that need them. */
#ifndef BASE_OPTIONAL_H
#define BASE_OPTIONAL_H

#include "base/base.h"

enum library {
	LIBRARY_ZLIB,
	LIBRARY_LIBDW,
	LIBRARY_BABELTRACE,
	LIBRARY_JANSSON,
	LIBRARY_TRACEEVENT,
	LIBRARY_TRACECMD,
	LIBRARIES
};

struct optional_library {
	const char *name;
	const char *make_variable; /* the switch in the Makefile */
	const char *features; /* what needs the library, for messages */
	bool is_built_in;
};

extern const struct optional_library optional_libraries[LIBRARIES];

/* Returns 0 if @library is built in. Otherwise it says that @feature needs it, and returns -1. */
int check_is_built(enum library library, const char *feature);

#endif
