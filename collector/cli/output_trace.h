/* SPDX-License-Identifier: MIT */
/* The new trace that cut, merge, symbolize or import makes. Functions that fail have said why. */
#ifndef CLI_OUTPUT_TRACE_H
#define CLI_OUTPUT_TRACE_H

#include "cli/cli.h"
#include "system/output_file.h"
#include "edit/copier.h"

enum { OPTION_PRODUCT_COMPRESS = 768 };

#define OUTPUT_TRACE_OPTIONS                                           \
	{ "output", required_argument, NULL, 'o' },                    \
	{                                                              \
		"compress", no_argument, NULL, OPTION_PRODUCT_COMPRESS \
	}
#define OUTPUT_TRACE_HELP                                                                        \
	"  -o, --output FILE    where to write; - is standard output. An earlier FILE is kept\n" \
	"                       as FILE.old\n"                                                   \
	"      --compress       make a smaller file\n"                                           \
	"  -h, --help           show this\n"

struct output_trace {
	const char *path;
	bool compress;
	struct output_file file;
};

/* Fails in silence on an option that is not one of these. */
int output_trace_take_option(struct output_trace *output, int option, const char *text);
int output_trace_check(const struct output_trace *output, const struct subcommand *command,
		       const struct operands *inputs);

int output_trace_create(struct output_trace *output);
int output_trace_close(struct output_trace *output, int error, uint64_t bytes);

/* A copy would lose most of another recorder's file. */
int check_is_ours(const struct timeline *timeline, const struct subcommand *command);

/* The product has all of the sources, or their scope. @copy gives it their items. */
int output_trace_copy(struct output_trace *output, const struct trace_info *info,
		      struct trailer closing, struct source *sources, size_t count,
		      void (*copy)(struct copier *copier, struct source *sources));

#endif
