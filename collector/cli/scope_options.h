/* SPDX-License-Identifier: MIT */
/* The options that choose a part of a trace. Functions that fail have said why. */
#ifndef CLI_SCOPE_OPTIONS_H
#define CLI_SCOPE_OPTIONS_H

#include "analysis/timeline.h"

enum { OPTION_FROM = 512, OPTION_TO, OPTION_JSON };

#define TIME_OPTIONS                                      \
	{ "from", required_argument, NULL, OPTION_FROM }, \
	{                                                 \
		"to", required_argument, NULL, OPTION_TO  \
	}
#define SCOPE_OPTIONS                                          \
	TIME_OPTIONS, { "pid", required_argument, NULL, 'p' }, \
	{                                                      \
		"json", no_argument, NULL, OPTION_JSON         \
	}

#define TIME_HELP                                                     \
	"      --from TIME      from the trace's start, as in 1.5s\n" \
	"      --to TIME        ... and up to here\n"
#define SCOPE_HELP "  -p, --pid LIST       only these processes or threads\n" TIME_HELP

#define WHOLE_SCOPE ((struct scope){ .to = UINT64_MAX })

/* The times are from the trace's start. Fails in silence on an option that is not one of these. */
int scope_take_option(struct scope *scope, int option, const char *text);
int scope_check(const struct scope *scope);

/* Opens the trace, and gives it the scope. Close it either way. */
int scope_open(const struct scope *scope, struct timeline *timeline, const char *path);

#endif
