// SPDX-License-Identifier: MIT
/* ringside merge: decides where each trace lies in time and on which machine, and interleaves them. */
#include <stdio.h>
#include <stdlib.h>

#include "base/units.h"
#include "cli/output_trace.h"

#define OPTION_OFFSET 256
#define MAX_OFFSET_YEARS 100
#define NS_PER_YEAR (NS_PER_S * 86400 * 365)

/* Above the kernel's largest pid, and easy to read off. */
#define PIDS_PER_MACHINE 10000000u

struct merger {
	struct operands operands;
	const char *offsets[MAX_OPERANDS];
	size_t offset_count;
	struct source sources[MAX_OPERANDS + 1]; /* the serial after the last is 0 */
	int64_t corrections[MAX_OPERANDS];
	struct trace_info info;
	struct trailer closing;
	struct rs_cpu_count counts[MAX_CPUS];
	uint32_t pid_limit;
};

static const char *base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

static int take_offset(struct merger *merger, const char *text)
{
	const char *sign = strrchr(text, '='), *amount = sign ? sign + 1 : text;
	const struct text name = { text, sign ? (size_t)(sign - text) : 0 };
	size_t which = !sign && merger->operands.count == 2 ? 1 : SIZE_MAX;
	uint64_t ns;

	for (size_t i = merger->operands.count; sign && i--;)
		if (text_is(name, merger->operands.words[i]) ||
		    (which == SIZE_MAX && text_is(name, base_name(merger->operands.words[i]))))
			which = i;
	if (which == SIZE_MAX)
		return fail(
			"--offset '%s' names none of the traces.\nGive one such as: --offset %s=-1.5ms",
			text, merger->operands.words[1]);
	/* A board without a battery can be decades behind. */
	if (!parse_duration(amount + (*amount == '-' || *amount == '+'), &ns) ||
	    ns > MAX_OFFSET_YEARS * NS_PER_YEAR)
		return fail(
			"--offset '%s' is not a time with a unit, of up to %d years.\nGive one such as 2s or -1.5ms.",
			amount, MAX_OFFSET_YEARS);
	merger->corrections[which] = *amount == '-' ? -(int64_t)ns : (int64_t)ns;
	return 0;
}

static const struct trace_metadata *metadata_of(const struct merger *merger, size_t place)
{
	return timeline_metadata(&merger->sources[place].timeline);
}

static bool has_sched(const struct trace_metadata *metadata)
{
	return rs_events_has(&metadata->info.events, RS_SWITCH);
}

static bool is_same_boot(const struct trace_metadata *a, const struct trace_metadata *b)
{
	return a->info.boot_id[0] && !strcmp(a->info.boot_id, b->info.boot_id);
}

/* One boot's own clock is exact, where the wall clock may have been set in between. */
static void place_in_time(struct merger *merger, size_t place)
{
	const struct trace_info *own = &metadata_of(merger, place)->info,
				*other = &metadata_of(merger, 0)->info;
	uint64_t time = other->start_time + (own->start_realtime - other->start_realtime);

	for (size_t i = place; i--;) {
		other = &metadata_of(merger, i)->info;
		if (!is_same_boot(metadata_of(merger, place), metadata_of(merger, i)) ||
		    !own->start_monotonic || !other->start_monotonic)
			continue;
		/* An imported trace has no boot clock, and its times are the monotonic clock's. */
		time = rs_events_has(&own->events, RS_SLEEP) &&
				       rs_events_has(&other->events, RS_SLEEP) ?
			       own->start_time :
			       other->start_time + (own->start_monotonic - other->start_monotonic);
		time += (uint64_t)(merger->sources[i].shift - merger->corrections[i]);
	}
	merger->sources[place].shift =
		(int64_t)(time - own->start_time + (uint64_t)merger->corrections[place]);
}

static int64_t start_of(const struct merger *merger, size_t place)
{
	const struct trace_metadata *metadata = metadata_of(merger, place);

	return (int64_t)(MIN(metadata->start, metadata->info.start_time) +
			 (uint64_t)merger->sources[place].shift);
}

static int64_t end_of(const struct merger *merger, size_t place)
{
	return (int64_t)(metadata_of(merger, place)->end + (uint64_t)merger->sources[place].shift);
}

static bool overlap(const struct merger *merger, size_t a, size_t b)
{
	return start_of(merger, a) < end_of(merger, b) && start_of(merger, b) < end_of(merger, a);
}

/* Two records of what one CPU ran at one time cannot share its lane. */
static bool can_join(const struct merger *merger, size_t place, size_t machine)
{
	for (size_t i = 0; i < place; i++)
		if (merger->sources[i].pid_base == merger->sources[machine].pid_base &&
		    has_sched(metadata_of(merger, i)) && has_sched(metadata_of(merger, place)) &&
		    overlap(merger, i, place))
			return false;
	return is_same_boot(metadata_of(merger, place), metadata_of(merger, machine));
}

static uint32_t cpus_of_boot(const struct merger *merger, size_t place)
{
	uint32_t count = 0;

	for (size_t i = 0; i < merger->operands.count; i++)
		if (i == place || is_same_boot(metadata_of(merger, i), metadata_of(merger, place)))
			count = MAX(count,
				    MAX(metadata_of(merger, i)->info.cpu_limit,
					(uint32_t)metadata_of(merger, i)->closing.cpu_count));
	return count;
}

/* A trace that is itself a merge has pids of several machines. */
static void place_on_machine(struct merger *merger, size_t place)
{
	struct source *source = &merger->sources[place];
	const char *name = base_name(merger->operands.words[place]);

	for (size_t i = 0; i < place; i++) {
		if (!can_join(merger, place, i))
			continue;
		source->pid_base = merger->sources[i].pid_base;
		source->cpu_base = merger->sources[i].cpu_base;
		source->label = merger->sources[i].label ?
					xasprintf("%s", merger->sources[i].label) :
					NULL;
		return;
	}
	source->pid_base = merger->pid_limit;
	source->cpu_base = merger->info.cpu_limit;
	source->label = place && cpus_of_boot(merger, place) ?
				xasprintf("%.*s", (int)strcspn(name + !!*name, ".") + 1, name) :
				NULL;
	merger->pid_limit += (metadata_of(merger, place)->highest_pid / PIDS_PER_MACHINE + 1) *
			     PIDS_PER_MACHINE;
	merger->info.cpu_limit += cpus_of_boot(merger, place);
}

static void add_metadata(struct merger *merger, size_t place)
{
	const struct trace_metadata *metadata = metadata_of(merger, place);
	struct source *source = &merger->sources[place];

	merger->info.events = rs_events_or(merger->info.events, metadata->info.events);
	merger->info.stack_kinds |= metadata->info.stack_kinds;
	merger->info.frequency = MAX(merger->info.frequency, metadata->info.frequency);
	merger->closing.is_whole &= reader_is_whole(&source->timeline.reader);
	merger->closing.skipped_markers += metadata->closing.skipped_markers;
	merger->closing.missed_returns += metadata->closing.missed_returns;
	for (uint32_t cpu = 0; cpu < metadata->closing.cpu_count; cpu++) {
		merger->counts[source->cpu_base + cpu].recorded += metadata->counts[cpu].recorded;
		merger->counts[source->cpu_base + cpu].lost += metadata->counts[cpu].lost;
	}
	for (size_t i = 0; i < merger->operands.count; i++)
		source->joins_kernel |= i != place &&
					merger->sources[i].pid_base == source->pid_base &&
					has_sched(metadata_of(merger, i));
	if (source->pid_base)
		merger->info.boot_id[0] = '\0';
}

static void describe_place(const struct merger *merger, size_t place, int64_t start)
{
	const struct source *source = &merger->sources[place];
	const char *name = merger->operands.words[place];
	bool meets_another = false;

	fprintf(stderr, "%s: from %.6f s to %.6f s", name,
		(double)(start_of(merger, place) - start) / NS_PER_S,
		(double)(end_of(merger, place) - start) / NS_PER_S);
	if (source->pid_base && cpus_of_boot(merger, place))
		fprintf(stderr, "; its pids are %s higher, and its CPUs begin at %u",
			format_count(source->pid_base).text, source->cpu_base);
	fprintf(stderr, ".\n");
	for (size_t i = 0; i < merger->operands.count; i++)
		meets_another |= i != place &&
				 (overlap(merger, i, place) ||
				  is_same_boot(metadata_of(merger, i), metadata_of(merger, place)));
	if (place && !meets_another)
		pr_warn("%s overlaps none of the others. If its clock was wrong, correct it with --offset.",
			name);
}

static int plan(struct merger *merger)
{
	const size_t count = merger->operands.count;
	int64_t start = INT64_MAX, lift;

	merger->info = metadata_of(merger, 0)->info;
	merger->info.cpu_limit = 0;
	merger->closing = (struct trailer){ .is_whole = true, .cpus = merger->counts };
	for (size_t i = 0; i < count; i++) {
		if (!metadata_of(merger, i)->info.start_realtime)
			return fail(
				"%s has no wall clock.\nImport a log whose times are dates, or from the epoch.",
				merger->operands.words[i]);
		place_in_time(merger, i);
		place_on_machine(merger, i);
		start = MIN(start, start_of(merger, i));
		if (merger->info.cpu_limit > MAX_CPUS ||
		    merger->pid_limit > INT32_MAX - PIDS_PER_MACHINE)
			return fail(
				"Perfetto takes at most %d CPUs, and pids up to %d.\nMerge fewer machines.",
				MAX_CPUS, INT32_MAX);
	}
	for (size_t i = 0; i < count; i++) {
		add_metadata(merger, i);
		describe_place(merger, i, start);
	}

	/* Times stay those of the first trace, unless another begins before its machine had booted. */
	lift = start > 0 ? 0 : (int64_t)NS_PER_S - start;
	trace_info_move_start(&merger->info, (uint64_t)start);
	merger->info.start_time += (uint64_t)lift;
	for (size_t i = 0; i < count; i++)
		merger->sources[i].shift += lift;
	merger->closing.cpu_count = merger->info.cpu_limit;
	for (uint32_t cpu = 0; cpu < merger->info.cpu_limit; cpu++)
		merger->counts[cpu].cpu = cpu;
	return 0;
}

static void interleave(struct copier *copier, struct source *sources)
{
	const struct item *next[MAX_OPERANDS];
	size_t count;

	for (count = 0; sources[count].serial; count++)
		next[count] = reader_next(&sources[count].timeline.reader);
	for (;;) {
		uint64_t earliest = UINT64_MAX;
		size_t first = count;

		for (size_t i = 0; i < count; i++) {
			if (next[i] && next[i]->time + (uint64_t)sources[i].shift < earliest) {
				earliest = next[i]->time + (uint64_t)sources[i].shift;
				first = i;
			}
		}
		if (first == count)
			return;
		copier_take(copier, &sources[first], next[first]);
		next[first] = reader_next(&sources[first].timeline.reader);
	}
}

static int merge(struct merger *merger, struct output_trace *output)
{
	size_t opened = 0;
	int result = 0;

	for (; opened < merger->operands.count && !result; opened++) {
		struct source *source = &merger->sources[opened];

		source->serial = (uint32_t)opened + 1;
		result = timeline_open(&source->timeline, merger->operands.words[opened]) ||
			 check_is_ours(&source->timeline, &merge_command);
	}
	result = result || plan(merger) ||
		 output_trace_copy(output, &merger->info, merger->closing, merger->sources, opened,
				   interleave);
	while (opened--) {
		timeline_close(&merger->sources[opened].timeline);
		free(merger->sources[opened].label);
	}
	return result;
}

static int parse(struct merger *merger, struct output_trace *output, int argc, char **argv)
{
	static const struct option known[] = { { "offset", required_argument, NULL, OPTION_OFFSET },
					       OUTPUT_TRACE_OPTIONS,
					       HELP_OPTION,
					       { 0 } };
	int option;

	while ((option = next_option_among(&merge_command, argc, argv, known, &merger->operands)) !=
	       -1) {
		if (option == OPTION_OFFSET && merger->offset_count == MAX_OPERANDS)
			return fail(
				"--offset can be given at most %d times.\nGive one for each trace.",
				MAX_OPERANDS);
		if (option == OPTION_OFFSET)
			merger->offsets[merger->offset_count++] = optarg;
		else if (output_trace_take_option(output, option, optarg))
			return -1;
	}
	if (check_operands(&merge_command, &merger->operands, 2, MAX_OPERANDS,
			   "two traces or more"))
		return -1;
	for (size_t i = 0; i < merger->offset_count; i++)
		if (take_offset(merger, merger->offsets[i]))
			return -1;
	return output_trace_check(output, &merge_command, &merger->operands);
}

static int run_merge(int argc, char **argv)
{
	struct merger *merger = xcalloc(1, sizeof(*merger));
	struct output_trace output = { 0 };
	int status = EXIT_USAGE;

	if (!parse(merger, &output, argc, argv))
		status = merge(merger, &output) ? EXIT_FAILURE : EXIT_SUCCESS;
	free(merger);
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
		"\n"
		"      --offset TRACE=TIME  move that trace later, or earlier with a minus. Of two\n"
		"                       traces, TIME alone moves the second\n" OUTPUT_TRACE_HELP
		"\n"
		"Example:\n"
		"  ringside merge board.pftrace server.pftrace --offset server.pftrace=-2.5ms -o all.pftrace\n",
};
