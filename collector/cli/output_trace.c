// SPDX-License-Identifier: MIT
#include "cli/output_trace.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/units.h"
#include "base/optional.h"

int product_take_option(struct product *product, int option, const char *text)
{
	if (option == 'o') {
		product->path = text;
		return 0;
	}
	product->compress = true;
	return option == OPTION_PRODUCT_COMPRESS ? check_is_built(LIBRARY_ZLIB, "--compress") : -1;
}

int product_check(const struct product *product, const struct subcommand *command,
		  const struct operands *inputs)
{
	char *old;
	int result = 0;

	if (!product->path || !*product->path)
		return fail("%s needs a file to write.\nAdd, for example: -o new.pftrace",
			    command->name);
	old = format_text("%s.old", product->path);
	/* An input that is the output itself lives on as FILE.old. */
	for (size_t i = 0; i < inputs->count && !result; i++)
		if (is_same_file(inputs->words[i], old))
			result = fail("writing %s would replace %s.\nGive another --output.",
				      product->path, old);
	free(old);
	return result;
}

int product_create(struct product *product)
{
	if (!output_file_prepare(&product->file, product->path) &&
	    !output_file_create(&product->file))
		return 0;
	output_file_close(&product->file, 0);
	return -1;
}

int product_close(struct product *product, int error, uint64_t bytes)
{
	if (output_file_close(&product->file, error))
		return -1;
	fprintf(stderr, "Wrote %s to %s.\n", format_size(bytes).text, product->file.name);
	return 0;
}

int check_is_ours(const struct timeline *timeline, const struct subcommand *command)
{
	if (timeline_facts(timeline)->is_ours)
		return 0;
	return fail(
		"%s is another recorder's, and %s would lose most of it.\nGive a trace that ringside has recorded or imported.",
		timeline->reader.packets.name, command->name);
}

int product_copy(struct product *product, const struct trace_info *info, struct closing closing,
		 struct source *sources, size_t count,
		 void (*copy)(struct copier *copier, struct source *sources))
{
	struct trace_info chosen = *info;
	struct copier copier;
	int error;

	chosen.compress = product->compress;
	chosen.cpu_limit = MAX(chosen.cpu_limit, 1);
	if (product_create(product))
		return -1;
	copier_init(&copier, product->file.fd, &chosen);
	copy(&copier, sources);
	error = copier_finish(&copier, &closing, sources, count);
	return product_close(product, error, copier.output.written);
}
