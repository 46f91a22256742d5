// SPDX-License-Identifier: MIT
/* Lines traces up by their clocks, and gives each machine its own pids and CPUs. */
#include "edit/merge.h"

#include <stdlib.h>

/* This is above the kernel's largest pid, and leaves the original pid easy to read off. */
#define PIDS_PER_MACHINE 10000000u

static const struct trace_metadata *metadata_of(const struct merge *merge, size_t index)
{
	return timeline_metadata(&merge->sources[index].timeline);
}

static const struct trace_info *info_of(const struct merge *merge, size_t index)
{
	return &metadata_of(merge, index)->info;
}

static bool has_sched(const struct merge *merge, size_t index)
{
	return rs_events_has(&info_of(merge, index)->events, RS_SWITCH);
}

bool merge_counts_from_boot(const struct merge *merge, size_t index)
{
	return !info_of(merge, index)->start_realtime && index != merge->boot;
}

static bool have_one_boot_id(const struct merge *merge, size_t a, size_t b)
{
	const char *boot_id = info_of(merge, a)->boot_id;

	return boot_id[0] && !strcmp(boot_id, info_of(merge, b)->boot_id);
}

static bool is_same_boot(const struct merge *merge, size_t a, size_t b)
{
	if (merge_counts_from_boot(merge, a))
		a = merge->boot;
	if (merge_counts_from_boot(merge, b))
		b = merge->boot;
	return a == b || have_one_boot_id(merge, a, b);
}

/* Returns whether two traces that have been placed share their pids and CPUs. */
static bool is_same_machine(const struct merge *merge, size_t a, size_t b)
{
	return merge->sources[a].pid_base == merge->sources[b].pid_base;
}

/* Returns when @own starts, on the clock of @other, which is a trace of the same boot. */
static uint64_t start_within_boot(const struct trace_info *own, const struct trace_info *other)
{
	/* Only our own recordings have this event. They are all on CLOCK_BOOTTIME. */
	if (rs_events_has(&own->events, RS_SLEEP) && rs_events_has(&other->events, RS_SLEEP))
		return own->start_time;
	/* An imported trace has only CLOCK_MONOTONIC. */
	return other->start_time + (own->start_monotonic - other->start_monotonic);
}

/* Returns how long after its boot a trace starts. The log's clock is near CLOCK_MONOTONIC. */
static uint64_t time_since_boot(const struct trace_info *info)
{
	if (info->start_monotonic)
		return info->start_monotonic;
	if (info->start_log_time)
		return info->start_log_time;
	return info->start_time - LOG_ORIGIN_NS;
}

/* This is start_within_boot() for an @own that has no wall clock. */
static uint64_t start_after_boot(const struct trace_info *own, const struct trace_info *other)
{
	if (own->start_log_time && other->start_log_time)
		return other->start_time + (own->start_log_time - other->start_log_time);
	return other->start_time + (time_since_boot(own) - time_since_boot(other));
}

/* Returns when the trace @index starts on the merged trace's clock, without any --offset. */
static uint64_t aligned_start(const struct merge *merge, size_t index)
{
	const struct trace_info *own = info_of(merge, index), *first = info_of(merge, merge->base);

	if (merge_counts_from_boot(merge, index))
		return start_after_boot(own, info_of(merge, merge->boot)) +
		       (uint64_t)(merge->sources[merge->boot].shift - merge->offsets[merge->boot]);
	/* One boot's own clock is exact, whereas its wall clock may have been set in between. */
	for (size_t i = 0; i < index; i++)
		if (is_same_boot(merge, index, i) && own->start_monotonic &&
		    info_of(merge, i)->start_monotonic)
			return start_within_boot(own, info_of(merge, i)) +
			       (uint64_t)(merge->sources[i].shift - merge->offsets[i]);
	return first->start_time + (own->start_realtime - first->start_realtime);
}

/* Sets the ->shift of the trace @index. Those that it is lined up with must have theirs. */
static void place_in_time(struct merge *merge, size_t index)
{
	const uint64_t start = aligned_start(merge, index) + (uint64_t)merge->offsets[index];

	merge->sources[index].shift = (int64_t)(start - info_of(merge, index)->start_time);
}

int64_t merge_start_of(const struct merge *merge, size_t index)
{
	const struct trace_metadata *metadata = metadata_of(merge, index);

	return (int64_t)(MIN(metadata->start, metadata->info.start_time) +
			 (uint64_t)merge->sources[index].shift);
}

int64_t merge_end_of(const struct merge *merge, size_t index)
{
	return (int64_t)(metadata_of(merge, index)->end + (uint64_t)merge->sources[index].shift);
}

static bool overlap(const struct merge *merge, size_t a, size_t b)
{
	return merge_start_of(merge, a) < merge_end_of(merge, b) &&
	       merge_start_of(merge, b) < merge_end_of(merge, a);
}

bool merge_is_isolated(const struct merge *merge, size_t index)
{
	for (size_t i = 0; i < merge->count; i++)
		if (i != index && (overlap(merge, i, index) || have_one_boot_id(merge, i, index)))
			return false;
	return true;
}

uint32_t merge_cpus_of(const struct merge *merge, size_t index)
{
	uint32_t count = 0;

	for (size_t i = 0; i < merge->count; i++) {
		const struct trace_metadata *metadata = metadata_of(merge, i);

		if (i != index && !is_same_boot(merge, i, index))
			continue;
		count = MAX(count, metadata->info.cpu_limit);
		count = MAX(count, (uint32_t)metadata->trailer.cpu_count);
	}
	return count;
}

/* Returns whether the trace @index can share the machine of the @earlier one. */
static bool can_join(const struct merge *merge, size_t index, size_t earlier)
{
	if (!is_same_boot(merge, index, earlier))
		return false;
	/* A CPU's track cannot hold two records of what it ran at one time. */
	for (size_t i = 0; i < index; i++)
		if (is_same_machine(merge, i, earlier) && has_sched(merge, i) &&
		    has_sched(merge, index) && overlap(merge, i, index))
			return false;
	return true;
}

/* Returns the file's name without its folder or its extensions. The caller frees it. */
static char *machine_name_for(const char *path)
{
	const char *name = base_name(path);

	/* A leading dot begins no extension. A trace's name is never empty. */
	return xasprintf("%.*s", (int)strcspn(name + 1, ".") + 1, name);
}

/* Gives the trace @index the pids and CPUs of an earlier trace of its boot, or else new ones. */
static void place_on_machine(struct merge *merge, size_t index)
{
	struct source *source = &merge->sources[index];
	const uint32_t cpus = merge_cpus_of(merge, index);
	/* A trace that is itself a merge has the pids of several machines. */
	const uint32_t machines = metadata_of(merge, index)->highest_pid / PIDS_PER_MACHINE + 1;

	for (size_t i = 0; i < index; i++) {
		const struct source *earlier = &merge->sources[i];

		if (!can_join(merge, index, i))
			continue;
		source->pid_base = earlier->pid_base;
		source->cpu_base = earlier->cpu_base;
		if (earlier->machine_name)
			source->machine_name = xasprintf("%s", earlier->machine_name);
		return;
	}
	source->pid_base = merge->pid_limit;
	source->cpu_base = merge->info.cpu_limit;
	if (index && cpus)
		source->machine_name = machine_name_for(merge->paths[index]);
	merge->pid_limit += machines * PIDS_PER_MACHINE;
	merge->info.cpu_limit += cpus;
}

static bool has_sched_peer(const struct merge *merge, size_t index)
{
	for (size_t i = 0; i < merge->count; i++)
		if (i != index && is_same_machine(merge, i, index) && has_sched(merge, i))
			return true;
	return false;
}

static void add_tracepoint_names(struct trace_info *info, const char *names)
{
	char *earlier = info->tracepoint_names;

	if (!names)
		return;
	if (earlier)
		info->tracepoint_names = xasprintf("%s,%s", earlier, names);
	else
		info->tracepoint_names = xasprintf("%s", names);
	free(earlier);
}

/* Folds the header and the trailer of the trace @index into those of the merged trace. */
static void add_metadata(struct merge *merge, size_t index)
{
	const struct trace_metadata *metadata = metadata_of(merge, index);
	const struct source *source = &merge->sources[index];

	merge->info.events = rs_events_or(merge->info.events, metadata->info.events);
	merge->info.stack_kinds |= metadata->info.stack_kinds;
	merge->info.frequency = MAX(merge->info.frequency, metadata->info.frequency);
	if (has_sched(merge, index) && !metadata->info.has_policies)
		merge->info.has_policies = false;
	add_tracepoint_names(&merge->info, metadata->info.tracepoint_names);
	for (size_t i = 0; i < metadata->info.disk_count; i++)
		trace_info_add_disk(&merge->info, metadata->info.disks[i].dev,
				    text_of(metadata->info.disks[i].name));
	/* A trace of several machines is of no one boot. */
	if (source->pid_base)
		merge->info.boot_id[0] = '\0';

	if (!reader_is_whole(&source->timeline.reader))
		merge->trailer.is_whole = false;
	merge->trailer.skipped_markers += metadata->trailer.skipped_markers;
	merge->trailer.missed_returns += metadata->trailer.missed_returns;
	for (uint32_t cpu = 0; cpu < metadata->trailer.cpu_count; cpu++) {
		merge->counts[source->cpu_base + cpu].recorded += metadata->counts[cpu].recorded;
		merge->counts[source->cpu_base + cpu].lost += metadata->counts[cpu].lost;
	}
}

/* Makes the merged trace start with the earliest of its sources. */
static void set_start(struct merge *merge)
{
	int64_t start = INT64_MAX, delay;

	for (size_t i = 0; i < merge->count; i++)
		start = MIN(start, merge_start_of(merge, i));
	trace_info_move_start(&merge->info, (uint64_t)start);
	if (start > 0)
		return;

	/* A trace begins before the first one's machine booted. Move all, to start at 1 s. */
	delay = (int64_t)NS_PER_S - start;
	merge->info.start_time += (uint64_t)delay;
	for (size_t i = 0; i < merge->count; i++)
		merge->sources[i].shift += delay;
}

/* Chooses ->base and ->boot. Each is the first trace that will do. */
static void choose_references(struct merge *merge)
{
	merge->base = merge->boot = merge->count;
	for (size_t i = merge->count; i--;) {
		if (info_of(merge, i)->start_realtime)
			merge->base = i;
		if (info_of(merge, i)->start_realtime && info_of(merge, i)->start_monotonic)
			merge->boot = i;
	}
	if (merge->base < merge->count)
		return;
	for (size_t i = merge->count; i--;)
		if (info_of(merge, i)->start_log_time || info_of(merge, i)->start_monotonic)
			merge->base = merge->boot = i;
}

static int fail_no_clock(const struct merge *merge, size_t index)
{
	return fail(
		"%s has no wall clock, and its times are not those since another trace's boot.\n"
		"Import a log whose times are dates, or from the epoch.",
		merge->paths[index]);
}

static int place_all_in_time(struct merge *merge)
{
	choose_references(merge);
	for (size_t i = 0; i < merge->count; i++) {
		if (merge_counts_from_boot(merge, i) && merge->boot == merge->count)
			return fail_no_clock(merge, i);
	}
	for (size_t i = 0; i < merge->count; i++)
		if (!merge_counts_from_boot(merge, i))
			place_in_time(merge, i);
	for (size_t i = 0; i < merge->count; i++) {
		if (!merge_counts_from_boot(merge, i))
			continue;
		place_in_time(merge, i);
		/* The times of any but the kernel's log may count from anything, so they must at least fit. */
		if (!info_of(merge, i)->start_log_time && !overlap(merge, i, merge->boot))
			return fail_no_clock(merge, i);
	}
	return 0;
}

int merge_plan(struct merge *merge)
{
	if (place_all_in_time(merge))
		return -1;
	merge->info = *info_of(merge, merge->base);
	merge->info.cpu_limit = 0;
	merge->info.tracepoint_names = NULL;
	merge->info.has_policies = true;
	merge->info.lasts_for_command = false;
	for (size_t i = 0; i < merge->count; i++) {
		merge->sources[i].serial = (uint32_t)i + 1;
		place_on_machine(merge, i);
		if (merge->info.cpu_limit > MAX_CPUS ||
		    merge->pid_limit > INT32_MAX - PIDS_PER_MACHINE)
			return fail(
				"Perfetto takes at most %d CPUs, and pids up to %d.\nMerge fewer machines.",
				MAX_CPUS, INT32_MAX);
	}

	merge->trailer = (struct trailer){
		.cpus = merge->counts,
		.cpu_count = merge->info.cpu_limit,
		.is_whole = true,
	};
	for (uint32_t cpu = 0; cpu < merge->info.cpu_limit; cpu++)
		merge->counts[cpu].cpu = cpu;
	for (size_t i = 0; i < merge->count; i++) {
		add_metadata(merge, i);
		merge->sources[i].has_sched_peer = has_sched_peer(merge, i);
	}
	set_start(merge);
	return 0;
}
