// SPDX-License-Identifier: MIT
/* Checks, makes and closes the trace that a subcommand writes from other files. */
#include "cli/output_trace.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/optional.h"
#include "base/units.h"

int output_trace_take_option(struct output_trace *output, int option, const char *text)
{
	if (option == 'o') {
		output->path = text;
		return 0;
	}
	if (option != OPTION_OUTPUT_COMPRESS)
		return -1;
	output->compress = true;
	return check_is_built(LIBRARY_ZLIB, "--compress");
}

int output_trace_check(const struct output_trace *output, const struct subcommand *command,
		       const struct operands *inputs)
{
	if (!output->path || !*output->path)
		return fail("%s needs a file to write.\nAdd, for example: -o new.pftrace",
			    command->name);
	/* An input that is FILE is safe, since it becomes FILE.old. */
	for (size_t i = 0; i < inputs->count; i++)
		if (is_backup_of(inputs->words[i], output->path))
			return fail("writing %s would replace %s, which is its .old file.\n"
				    "Give another --output.",
				    output->path, inputs->words[i]);
	return 0;
}

bool is_backup_of(const char *input, const char *output)
{
	char *old = output_file_backup_name(output);
	bool result;

	if (!strcmp(input, "-"))
		input = "/dev/stdin";
	result = is_same_file(input, old);
	free(old);
	return result;
}

int output_trace_create(struct output_trace *output)
{
	if (!output_file_prepare(&output->file, output->path) &&
	    !output_file_create_draft(&output->file))
		return 0;
	output_file_close(&output->file, 0);
	return -1;
}

int output_trace_close(struct output_trace *output, int error, uint64_t bytes)
{
	if (output->is_flawed && output->file.has_earlier && !error) {
		output_file_close(&output->file, 0);
		return fail("the result is incomplete, so %s is left as it was.\n"
			    "To have the result all the same, give --output a new name.",
			    output->path);
	}
	if (output_file_finish_draft(&output->file, error))
		return -1;
	fprintf(stderr, "Wrote %s to %s.\n", format_size(bytes).text, output->file.name);
	return 0;
}

int check_is_ours(const struct timeline *timeline, const struct subcommand *command)
{
	if (timeline_metadata(timeline)->is_ours)
		return 0;
	return fail(
		"%s is another recorder's, and %s would lose most of it.\nGive a trace that ringside has recorded or imported.",
		timeline->reader.packets.name, command->name);
}

int output_trace_begin_copy(struct output_trace *output, struct copier *copier,
			    const struct trace_info *info)
{
	struct trace_info header = *info;

	header.compress = output->compress;
	/* An imported log has no CPUs, but the copier needs one. */
	header.cpu_limit = MAX(header.cpu_limit, 1);
	if (output_trace_create(output))
		return -1;
	copier_init(copier, output->file.fd, &header);
	return 0;
}

int output_trace_end_copy(struct output_trace *output, struct copier *copier,
			  struct trailer trailer, struct source *sources, size_t count)
{
	const int error = copier_finish(copier, trailer, sources, count);

	for (size_t i = 0; i < count && !error; i++) {
		const struct reader *reader = &sources[i].timeline.reader;

		if (reader->is_cut_off) {
			output_file_close(&output->file, 0);
			return fail(
				"%s has shrunk, or could not be read a second time.\nTry again.",
				reader->packets.name);
		}
	}
	return output_trace_close(output, error, copier->output.written);
}
