/* SPDX-License-Identifier: MIT */
/* The options that choose a part of a trace. Each function returns 0, or -1 after saying why. */
#ifndef CLI_SCOPE_OPTIONS_H
#define CLI_SCOPE_OPTIONS_H

#include "analysis/timeline.h"

/* These are above the values of any subcommand's own options. */
enum { OPTION_FROM = 512, OPTION_TO, OPTION_JSON };

#define TIME_OPTIONS                                      \
	{ "from", required_argument, NULL, OPTION_FROM }, \
	{                                                 \
		"to", required_argument, NULL, OPTION_TO  \
	}
#define SCOPE_OPTIONS                                          \
	TIME_OPTIONS, { "pid", required_argument, NULL, 'p' }, \
		{ "cpu", required_argument, NULL, 'c' },       \
	{                                                      \
		"json", no_argument, NULL, OPTION_JSON         \
	}

#define TIME_HELP                                                             \
	"      --from TIME      from the trace's start, as in 1.5 or 200ms\n" \
	"      --to TIME        ... and up to here\n"
#define SCOPE_HELP                                                                                   \
	"  -p, --pid LIST       only these processes or threads: numbers, names or shell patterns\n" \
	"  -c, --cpu LIST       only these CPUs, as in 0,2-3\n" TIME_HELP

/* The scope before any option. Its times count from the trace's start, until scope_open(). */
/* clang-format off */
#define WHOLE_SCOPE { .to = UINT64_MAX }
/* clang-format on */

/* Takes --pid, --cpu, --from or --to. For any other @option it returns -1 and prints nothing. */
int scope_take_option(struct scope *scope, int option, const char *text);

/* Checks the options against each other, once all have been taken. */
int scope_check(const struct scope *scope);

/* Opens the trace, and gives it @scope on its own clock. Call timeline_close() either way. */
int scope_open(const struct scope *scope, struct timeline *timeline, const char *path);

/* Does the second half of that, for a @timeline that has just been opened. */
int scope_apply(const struct scope *scope, struct timeline *timeline);

/* Checks that @time, which counts from the trace's start, is at most @margin past its end. */
int check_within_trace(const char *option, uint64_t time, uint64_t margin,
		       const struct reader *reader);

/* Call it after a trace has been read for --lines. It warns if that had none. */
void warn_unless_has_lines(const struct reader *reader);

#endif
