// SPDX-License-Identifier: MIT
/* ringside cut: writes a window of a trace as a new trace. edit/window.c does the work. */
#include "cli/output_trace.h"
#include "cli/scope_options.h"
#include "edit/window.h"

static int cut(struct output_trace *output, struct source *source)
{
	const struct trace_metadata *metadata = timeline_metadata(&source->timeline);
	const struct scope *scope = &source->timeline.scope;
	struct trace_info info = metadata->info;
	/* A window of a truncated trace is whole if it ends before that trace does. */
	const struct trailer trailer = {
		.is_whole = reader_is_whole(&source->timeline.reader) || scope->to <= metadata->end,
	};
	struct copier copier;

	if (check_is_ours(&source->timeline, &cut_command))
		return -1;
	info.lasts_for_command = false;
	if (scope->from)
		trace_info_move_start(&info, scope->from);
	if (output_trace_begin_copy(output, &copier, &info))
		return -1;
	copy_window(&copier, source);
	return output_trace_end_copy(output, &copier, trailer, source, 1);
}

static int run_cut(int argc, char **argv)
{
	static const struct option known[] = {
		TIME_OPTIONS, OUTPUT_TRACE_OPTIONS, HELP_OPTION, { 0 }
	};
	struct operands operands = { 0 };
	struct scope scope = WHOLE_SCOPE;
	struct output_trace output = { 0 };
	struct source source = { 0 };
	int option, result;

	while ((option = next_option_among(&cut_command, argc, argv, known, &operands)) != -1) {
		if (option == OPTION_FROM || option == OPTION_TO)
			result = scope_take_option(&scope, option, optarg);
		else
			result = output_trace_take_option(&output, option, optarg);
		if (result)
			return EXIT_USAGE;
	}
	if (check_operands(&cut_command, &operands, 1, 1, "a trace") || scope_check(&scope) ||
	    output_trace_check(&output, &cut_command, &operands))
		return EXIT_USAGE;

	result = scope_open(&scope, &source.timeline, operands.words[0]);
	if (!result)
		result = cut(&output, &source);
	timeline_close(&source.timeline);
	return exit_status_of(result);
}

const struct subcommand cut_command = {
	.name = "cut",
	.summary = "write a stretch of a trace as a trace of its own",
	.run = run_cut,
	.help = "Usage: ringside cut TRACE [--from TIME] [--to TIME] -o FILE\n"
		"\n"
		"The new trace has the names, counters and open slices that it needs to stand alone.\n"
		"\n" TIME_HELP OUTPUT_TRACE_HELP "\n"
		"Example:\n"
		"  ringside cut hour.pftrace --from 41m --to 41m5s -o stall.pftrace\n",
};
