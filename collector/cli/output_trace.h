/* SPDX-License-Identifier: MIT */
/*
 * The new trace that cut, merge, symbolize or import writes, and the options that they share.
 * Each function returns 0, or -1 after saying why.
 */
#ifndef CLI_OUTPUT_TRACE_H
#define CLI_OUTPUT_TRACE_H

#include "cli/cli.h"
#include "edit/copier.h"
#include "system/output_file.h"

/* This is above the values of any subcommand's own options. */
enum { OPTION_OUTPUT_COMPRESS = 768 };

#define OUTPUT_TRACE_OPTIONS                                          \
	{ "output", required_argument, NULL, 'o' },                   \
	{                                                             \
		"compress", no_argument, NULL, OPTION_OUTPUT_COMPRESS \
	}
#define OUTPUT_TRACE_HELP                                                                        \
	"  -o, --output FILE    where to write; - is standard output. An earlier FILE is kept\n" \
	"                       as FILE.old\n"                                                   \
	"      --compress       make a smaller file\n"                                           \
	"  -h, --help           show this\n"

struct output_trace {
	const char *path;
	bool compress;
	bool is_flawed; /* The command will fail, so its result must replace no earlier file. */
	struct output_file file;
};

/* Takes one of OUTPUT_TRACE_OPTIONS. For any other @option it returns -1 and prints nothing. */
int output_trace_take_option(struct output_trace *output, int option, const char *text);

/* Checks that an output was given, and that writing it destroys none of the @inputs. */
int output_trace_check(const struct output_trace *output, const struct subcommand *command,
		       const struct operands *inputs);

/* Returns whether @input, which may be "-", is the FILE.old that writing @output replaces. */
bool is_backup_of(const char *input, const char *output);

/* Makes a draft. If this succeeds, write to ->file.fd and then call output_trace_close(). */
int output_trace_create(struct output_trace *output);

/* Reports @error, an errno from writing; or else puts the file in place and reports @bytes. */
int output_trace_close(struct output_trace *output, int error, uint64_t bytes);

/* Refuses another recorder's file, since the reader skips most of it and a copy would lose that. */
int check_is_ours(const struct timeline *timeline, const struct subcommand *command);

/* Makes the file and starts @copier on it. If this succeeds, call output_trace_end_copy(). */
int output_trace_begin_copy(struct output_trace *output, struct copier *copier,
			    const struct trace_info *info);

/* Finishes @copier, as copier_finish() does, and closes the file. */
int output_trace_end_copy(struct output_trace *output, struct copier *copier,
			  struct trailer trailer, struct source *sources, size_t count);

#endif
