/* SPDX-License-Identifier: MIT */
/* What a trace says about itself, and the header and trailer packets that say it. */
#ifndef PERFETTO_TRACE_INFO_H
#define PERFETTO_TRACE_INFO_H

#include <sys/utsname.h>

#include "event/event.h"
#include "model/functions.h"
#include "model/tracepoints.h"
#include "perfetto/output.h"
#include "uapi/control.h"

#define TRACE_FORMAT_VERSION 2
/* An imported log whose times count from a boot has them later by this, since 0 means "no time". */
#define LOG_ORIGIN_NS NS_PER_S
#define MAX_NAMED_DISKS 64

/* A function that was given to --probe. */
struct probed_function {
	const char *name; /* NULL if this probe is not in use */
	bool is_in_kernel;
	bool is_inside; /* the probe is not at a function's entry, so there is no caller */
	bool lacks_arguments;
	bool loops_to_entry; /* so one call may give many RS_CALL events */
};

/* What is known when a trace begins. Whatever it points to must outlive the writer. */
struct trace_info {
	struct rs_event_set events; /* those that the source was asked for */
	uint32_t cpu_limit; /* every CPU's number is below this */
	uint64_t start_time; /* CLOCK_BOOTTIME */
	uint64_t start_realtime;
	uint64_t start_monotonic; /* 0 if it is not known */
	uint64_t start_log_time; /* on the clock of the kernel's log; 0 if it is not known */
	struct utsname system;
	char boot_id[40];
	bool compress;
	bool is_continuation; /* the source's running totals do not start at 0 */
	bool has_policies; /* each RS_SWITCH has one */
	bool is_live; /* the trace goes to a pipe as it is recorded */
	bool lasts_for_command; /* it begins and ends with the COMMAND of `record` */
	struct rs_disk disks[MAX_NAMED_DISKS]; /* of a trace that has been read; their ids are 0 */
	size_t disk_count;

	const struct tracepoints *tracepoints; /* those that RS_TRACEPOINT numbers, or NULL */
	char *tracepoint_names; /* from tracepoints_list(), or NULL */
	uint8_t pmu[RS_MAX_PMU_COUNTERS]; /* the enum pmu_event of each word of an RS_PMU */
	size_t pmu_count;

	uint32_t stack_kinds; /* a bit for each enum rs_stack_kind that is recorded */
	uint32_t frequency; /* of CPU samples in Hz, or 0 */
	uint64_t min_wait; /* a shorter wait is not given its stacks */
	struct binaries *binaries; /* for the files that RS_MAPPING names, or NULL */
	struct probed_function probes[RS_MAX_PROBES];

	function_namer *name_function; /* names the kernel's functions */
	void *context; /* for name_function */
};

/* Makes the trace start at @time, and moves the other clocks' readings by as much. */
static inline void trace_info_move_start(struct trace_info *info, uint64_t time)
{
	if (info->start_realtime)
		info->start_realtime += time - info->start_time;
	if (info->start_monotonic)
		info->start_monotonic += time - info->start_time;
	if (info->start_log_time)
		info->start_log_time += time - info->start_time;
	info->start_time = time;
}

/* Adds a disk's name. A number that has had two different names is left with none. */
void trace_info_add_disk(struct trace_info *info, uint32_t dev, struct text name);

/* Writes a packet that names a disk, for our own reader. */
void write_disk_name(struct output *output, uint64_t time, const struct rs_disk *disk);

/* Tells our own reader that no event from before @time is still to come. */
void write_flush_time(struct output *output, uint64_t time);

/* What is known only when a trace ends. */
struct trailer {
	uint64_t time;
	const struct rs_cpu_count *cpus; /* the events that each CPU recorded and lost */
	size_t cpu_count;
	uint64_t skipped_markers; /* malformed, or past a limit */
	uint64_t missed_returns; /* of probed functions */
	bool is_whole; /* false if the source was damaged */
};

/* Writes the first packets, and turns compression on after the very first if @info asks for it. */
void write_header(struct output *output, const struct trace_info *info);

/* Writes the last packets and flushes @output. The very last is never compressed. */
void write_trailer(struct output *output, uint64_t start_time, const struct trailer *trailer);

#endif
