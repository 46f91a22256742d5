// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/units.h"
#include "base/optional.h"
#include "cli/output_trace.h"
#include "symbols/symbolizer.h"

#define OPTION_SYSROOT 256

#if WITH_LIBDW
static void copy_all(struct copier *copier, struct source *source)
{
	const struct item *item;

	while ((item = reader_next(&source->timeline.reader)))
		copier_take(copier, source, item);
}

static int symbolize(struct symbolizer *symbolizer, struct output_trace *output, const char *path)
{
	struct source source = { 0 };
	const struct trace_metadata *metadata = timeline_metadata(&source.timeline);
	struct stack_source *stacks = &source.timeline.reader.unpacker.stacks;
	int result = timeline_open(&source.timeline, path) ||
		     check_is_ours(&source.timeline, &symbolize_command);
	struct trailer closing = metadata->closing;

	symbolizer_init(symbolizer);
	stacks->improve = symbolizer_improve;
	stacks->context = symbolizer;
	closing.is_whole = reader_is_whole(&source.timeline.reader);
	result = result ||
		 output_trace_copy(output, &metadata->info, closing, &source, 1, copy_all);
	if (!result)
		fprintf(stderr,
			"Of %s frames in programs and libraries, %s have a name and %s a source line.\n",
			format_count(symbolizer->user_frames).text,
			format_count(symbolizer->named_frames).text,
			format_count(symbolizer->frames_with_lines).text);
	symbolizer_destroy(symbolizer);
	timeline_close(&source.timeline);
	return result || symbolizer->refused_files;
}
#else
#define symbolize(symbolizer, output, path) 1
#endif

static int take_sysroot(struct symbolizer *symbolizer, const char *path)
{
	struct stat status;

	errno = ENOTDIR;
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
	static const struct option known[] = { { "sysroot", required_argument, NULL,
						 OPTION_SYSROOT },
					       OUTPUT_TRACE_OPTIONS,
					       HELP_OPTION,
					       { 0 } };
	struct symbolizer symbolizer = { 0 };
	struct operands operands = { 0 };
	struct output_trace output = { 0 };
	int option;

	while ((option = next_option_among(&symbolize_command, argc, argv, known, &operands)) != -1)
		if (option == OPTION_SYSROOT ? take_sysroot(&symbolizer, optarg) :
					       output_trace_take_option(&output, option, optarg))
			return EXIT_USAGE;
	if (check_is_built(LIBRARY_LIBDW, "symbolize") ||
	    check_operands(&symbolize_command, &operands, 1, 1, "a trace") ||
	    output_trace_check(&output, &symbolize_command, &operands))
		return EXIT_USAGE;
	if (!symbolizer.sysroot_count)
		symbolizer.sysroots[symbolizer.sysroot_count++] = "";
	return symbolize(&symbolizer, &output, operands.words[0]) ? EXIT_FAILURE : EXIT_SUCCESS;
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
