// SPDX-License-Identifier: MIT
/* ringside merge: puts several traces on one timeline. edit/merge.c decides where each goes. */
#include <stdio.h>
#include <stdlib.h>

#include "base/units.h"
#include "cli/output_trace.h"
#include "edit/merge.h"

#define OPTION_OFFSET 256
/* The clock of a board without a battery can be decades behind. */
#define MAX_OFFSET_YEARS 100
#define NS_PER_YEAR (NS_PER_S * 86400 * 365)

_Static_assert(MAX_MERGED_TRACES <= MAX_OPERANDS, "every trace must fit in struct operands");

/* Returns the first trace whose path is @name, or else the last whose file is called so, or -1. */
static int find_trace(const struct merge *merge, struct text name)
{
	int found = -1;

	for (size_t i = 0; i < merge->count; i++) {
		if (text_is(name, merge->paths[i]))
			return (int)i;
		if (text_is(name, base_name(merge->paths[i])))
			found = (int)i;
	}
	return found;
}

/* Takes TRACE=TIME; or, if there are two traces, a TIME for the second. */
static int take_offset(struct merge *merge, const char *text)
{
	const char *equals = strrchr(text, '='), *amount = text, *magnitude;
	int index = -1;
	uint64_t ns;

	if (equals) {
		index = find_trace(merge, (struct text){ text, (size_t)(equals - text) });
		amount = equals + 1;
	} else if (merge->count == 2) {
		index = 1;
	}
	if (index < 0)
		return fail(
			"--offset '%s' names none of the traces.\nGive one such as: --offset %s=-1.5ms",
			text, merge->paths[1]);

	magnitude = amount;
	if (*amount == '-' || *amount == '+')
		magnitude++;
	if (!parse_duration(magnitude, &ns) || ns > MAX_OFFSET_YEARS * NS_PER_YEAR)
		return fail(
			"--offset '%s' is not a time with a unit, of up to %d years.\nGive one such as 2s or -1.5ms.",
			amount, MAX_OFFSET_YEARS);
	merge->offsets[index] = *amount == '-' ? -(int64_t)ns : (int64_t)ns;
	return 0;
}

/* Tells the user where the trace @index has been put. */
static void print_placement(const struct merge *merge, size_t index)
{
	const struct source *source = &merge->sources[index];
	const int64_t origin = (int64_t)merge->info.start_time;

	fprintf(stderr, "%s: from %.6f s to %.6f s", merge->paths[index],
		(double)(merge_start_of(merge, index) - origin) / NS_PER_S,
		(double)(merge_end_of(merge, index) - origin) / NS_PER_S);
	if (source->pid_base && merge_cpus_of(merge, index))
		fprintf(stderr, "; its pids are %s higher, and its CPUs begin at %u",
			format_count(source->pid_base).text, source->cpu_base);
	if (merge_counts_from_boot(merge, index))
		fprintf(stderr, "; its times are taken to count from the boot of %s",
			merge->paths[merge->boot]);
	fprintf(stderr, ".\n");
	if (merge_counts_from_boot(merge, index) &&
	    timeline_metadata(&source->timeline)->info.start_monotonic)
		pr_warn("%s is in its place only if trace-cmd had -C mono. Its default clock may be a second off.",
			merge->paths[index]);
	if (index && merge_is_isolated(merge, index))
		pr_warn("%s overlaps none of the others. If its clock was wrong, correct it with --offset.",
			merge->paths[index]);
}

static int write_merged(struct merge *merge, struct output_trace *output)
{
	struct copier copier;

	if (merge_plan(merge))
		return -1;
	for (size_t i = 0; i < merge->count; i++)
		print_placement(merge, i);
	if (output_trace_begin_copy(output, &copier, &merge->info))
		return -1;
	copy_all(&copier, merge->sources, merge->count);
	return output_trace_end_copy(output, &copier, merge->trailer, merge->sources, merge->count);
}

static int open_and_merge(struct merge *merge, struct output_trace *output)
{
	size_t opened;
	int result = 0;

	for (opened = 0; opened < merge->count && !result; opened++) {
		struct timeline *timeline = &merge->sources[opened].timeline;

		result = timeline_open(timeline, merge->paths[opened]);
		if (!result)
			result = check_is_ours(timeline, &merge_command);
	}
	if (!result)
		result = write_merged(merge, output);
	for (size_t i = 0; i < opened; i++) {
		timeline_close(&merge->sources[i].timeline);
		free(merge->sources[i].machine_name);
	}
	return result;
}

static int parse(struct merge *merge, struct output_trace *output, int argc, char **argv)
{
	static const struct option known[] = {
		{ "offset", required_argument, NULL, OPTION_OFFSET },
		OUTPUT_TRACE_OPTIONS,
		HELP_OPTION,
		{ 0 },
	};
	/* An --offset may come before the trace that it names, so they are taken last. */
	const char *offsets[MAX_MERGED_TRACES];
	struct operands operands = { 0 };
	size_t offset_count = 0;
	int option;

	while ((option = next_option_among(&merge_command, argc, argv, known, &operands)) != -1) {
		if (option != OPTION_OFFSET) {
			if (output_trace_take_option(output, option, optarg))
				return -1;
		} else if (offset_count < ARRAY_SIZE(offsets)) {
			offsets[offset_count++] = optarg;
		} else {
			return fail(
				"--offset can be given at most %d times.\nGive one for each trace.",
				MAX_MERGED_TRACES);
		}
	}
	if (check_operands(&merge_command, &operands, 2, MAX_MERGED_TRACES, "two traces or more"))
		return -1;
	merge->count = operands.count;
	for (size_t i = 0; i < operands.count; i++)
		merge->paths[i] = operands.words[i];
	for (size_t i = 0; i < offset_count; i++)
		if (take_offset(merge, offsets[i]))
			return -1;
	return output_trace_check(output, &merge_command, &operands);
}

static int run_merge(int argc, char **argv)
{
	struct merge *merge = xcalloc(1, sizeof(*merge));
	struct output_trace output = { 0 };
	int status = EXIT_USAGE;

	if (!parse(merge, &output, argc, argv))
		status = exit_status_of(open_and_merge(merge, &output));
	free(merge->info.tracepoint_names);
	free(merge);
	return status;
}

const struct subcommand merge_command = {
	.name = "merge",
	.summary = "put several traces on one timeline",
	.run = run_merge,
	.help = "Usage: ringside merge TRACE TRACE... -o FILE\n"
		"\n"
		"Lines the traces up by their wall clocks. Those of one boot share their threads and\n"
		"CPUs. Other machines stay apart, and flows with one id join across them.\n"
		"A log without dates, such as dmesg's, is taken to be of the first recording's boot.\n"
		"\n"
		"      --offset TRACE=TIME  move that trace later, or earlier with a minus. Of two\n"
		"                       traces, TIME alone moves the second\n" OUTPUT_TRACE_HELP
		"\n"
		"Example:\n"
		"  ringside merge board.pftrace server.pftrace --offset server.pftrace=-2.5ms -o all.pftrace\n",
};
