// SPDX-License-Identifier: MIT
/* ringside symbolize: copies a trace, with better names and source lines in its frames. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/units.h"
#include "cli/output_trace.h"
#include "symbols/libdw.h"
#include "symbols/symbolizer.h"

#define OPTION_SYSROOT 256

#if WITH_LIBDW
static bool has_found_nothing(const struct symbolizer *symbolizer)
{
	return symbolizer->user_frames && !symbolizer->found_files;
}

/* Copies @source. The reader passes each frame through @symbolizer on the way. */
static int copy_symbolized(struct symbolizer *symbolizer, struct output_trace *output,
			   struct source *source)
{
	const struct trace_metadata *metadata = timeline_metadata(&source->timeline);
	struct stack_source *stacks = &source->timeline.reader.unpacker.stacks;
	struct trailer trailer = metadata->trailer;
	struct copier copier;

	if (check_is_ours(&source->timeline, &symbolize_command))
		return -1;
	stacks->replace_frame = symbolizer_frame;
	stacks->context = symbolizer;
	trailer.is_whole = reader_is_whole(&source->timeline.reader);
	if (output_trace_begin_copy(output, &copier, &metadata->info))
		return -1;
	copy_all(&copier, source, 1);
	output->is_flawed = symbolizer->refused_files || has_found_nothing(symbolizer);
	if (output_trace_end_copy(output, &copier, trailer, source, 1))
		return -1;
	fprintf(stderr,
		"Of %s frames in programs and libraries, %s have a name and %s a source line.\n",
		format_count(symbolizer->user_frames).text,
		format_count(symbolizer->named_frames).text,
		format_count(symbolizer->frames_with_lines).text);
	return 0;
}

/* Returns -1 if a file was of another build, or none was found, even if the copy has been written. */
static int symbolize(struct symbolizer *symbolizer, struct output_trace *output, const char *path)
{
	struct source source = { 0 };
	int result;

	symbolizer_init(symbolizer);
	result = timeline_open(&source.timeline, path);
	if (!result)
		result = copy_symbolized(symbolizer, output, &source);
	if (symbolizer->refused_files)
		result = -1;
	else if (has_found_nothing(symbolizer))
		result = fail("found none of the programs and libraries that ran.\n"
			      "Give --sysroot a folder that has them, or their debug files.");
	symbolizer_destroy(symbolizer);
	timeline_close(&source.timeline);
	return result;
}
#else
/* check_is_built() refuses the command before it gets here. */
#define symbolize(symbolizer, output, path) (-1)
#endif

static int take_sysroot(struct symbolizer *symbolizer, const char *path)
{
	struct stat status;

	errno = ENOTDIR; /* for the message, if stat() succeeds */
	if (stat(path, &status) || !S_ISDIR(status.st_mode))
		return fail(
			"cannot look in %s: %s.\nGive --sysroot the folder that is the board's root, or has its debug files.",
			path, strerror(errno));
	if (symbolizer->sysroot_count == MAX_SYSROOTS)
		return fail(
			"--sysroot can be given at most %d times.\nCopy the files into fewer folders.",
			MAX_SYSROOTS);
	symbolizer->sysroots[symbolizer->sysroot_count++] = path;
	return 0;
}

static int run_symbolize(int argc, char **argv)
{
	static const struct option known[] = {
		{ "sysroot", required_argument, NULL, OPTION_SYSROOT },
		OUTPUT_TRACE_OPTIONS,
		HELP_OPTION,
		{ 0 },
	};
	struct symbolizer symbolizer = { 0 };
	struct operands operands = { 0 };
	struct output_trace output = { 0 };
	int option, result;

	while ((option = next_option_among(&symbolize_command, argc, argv, known, &operands)) !=
	       -1) {
		if (option == OPTION_SYSROOT)
			result = take_sysroot(&symbolizer, optarg);
		else
			result = output_trace_take_option(&output, option, optarg);
		if (result)
			return EXIT_USAGE;
	}
	if (libdw_require("symbolize") ||
	    check_operands(&symbolize_command, &operands, 1, 1, "a trace") ||
	    output_trace_check(&output, &symbolize_command, &operands))
		return EXIT_USAGE;
	/* An empty prefix is this machine's own root. */
	if (!symbolizer.sysroot_count)
		symbolizer.sysroots[symbolizer.sysroot_count++] = "";
	return exit_status_of(symbolize(&symbolizer, &output, operands.words[0]));
}

const struct subcommand symbolize_command = {
	.name = "symbolize",
	.summary = "add functions, inlined frames and source lines to a trace's stacks",
	.run = run_symbolize,
	.help = "Usage: ringside symbolize TRACE [--sysroot DIR]... -o FILE\n"
		"\n"
		"Finds each program's debug file by its build id, and refuses one of another build.\n"
		"\n"
		"      --sysroot DIR    the board's root, a Yocto -dbg tree, or a folder with .build-id\n"
		"                       in it. The default is this machine's own root\n" OUTPUT_TRACE_HELP
		"\n"
		"Example:\n"
		"  ringside symbolize board.pftrace --sysroot rootfs --sysroot rootfs-dbg -o named.pftrace\n",
};
