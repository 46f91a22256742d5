/* SPDX-License-Identifier: MIT */
/* The new trace that cut, merge, symbolize or import makes. Functions that fail have said why. */
#ifndef CLI_OUTPUT_TRACE_H
#define CLI_OUTPUT_TRACE_H

#include "cli/cli.h"
#include "system/output_file.h"
#include "edit/copier.h"

enum { OPTION_PRODUCT_COMPRESS = 768 };

#define PRODUCT_OPTIONS                                                \
	{ "output", required_argument, NULL, 'o' },                    \
	{                                                              \
		"compress", no_argument, NULL, OPTION_PRODUCT_COMPRESS \
	}
#define PRODUCT_HELP                                                                             \
	"  -o, --output FILE    where to write; - is standard output. An earlier FILE is kept\n" \
	"                       as FILE.old\n"                                                   \
	"      --compress       make a smaller file\n"                                           \
	"  -h, --help           show this\n"

struct product {
	const char *path;
	bool compress;
	struct output_file file;
};

/* Fails in silence on an option that is not one of these. */
int product_take_option(struct product *product, int option, const char *text);
int product_check(const struct product *product, const struct subcommand *command,
		  const struct operands *inputs);

int product_create(struct product *product);
int product_close(struct product *product, int error, uint64_t bytes);

/* A copy would lose most of another recorder's file. */
int check_is_ours(const struct timeline *timeline, const struct subcommand *command);

/* The product has all of the sources, or their scope. @copy gives it their items. */
int product_copy(struct product *product, const struct trace_info *info, struct closing closing,
		 struct source *sources, size_t count,
		 void (*copy)(struct copier *copier, struct source *sources));

#endif
