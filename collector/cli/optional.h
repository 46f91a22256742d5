/* SPDX-License-Identifier: MIT */
/* The libraries that a build can leave out, and what goes with them. */
#ifndef CLI_OPTIONAL_H
#define CLI_OPTIONAL_H

#include "base/base.h"

struct optional_library {
	const char *name;
	const char *make_variable;
	const char *option; /* the one that needs it, without its dashes */
	bool is_built_in;
};

/* Ends with a row of zeros. */
extern const struct optional_library optional_libraries[];

/* Fails, after saying why, if this long option needs a library that was left out. */
int check_option_is_built(const char *option);

#endif
