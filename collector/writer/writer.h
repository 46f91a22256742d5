/* SPDX-License-Identifier: MIT */
/* Turns events into a Perfetto trace, in memory that does not grow with their number. */
#ifndef WRITER_WRITER_H
#define WRITER_WRITER_H

#include "event/event.h"
#include "model/functions.h"
#include "model/track_event.h"
#include "perfetto/trace_info.h"

#define MAX_MARKER_DEPTH 128
/* Of one process or user: counters and async names together, and open async slices. */
#define MAX_MARKER_NAMES 1024

struct writer;

struct writer_totals {
	uint64_t bytes;
	int error; /* the errno of a failed write */
	uint64_t untracked_allocations;
	uint64_t malformed_markers;
	uint64_t excess_markers; /* past a limit */
	uint64_t missed_returns;
};

struct writer *writer_new(int fd, const struct trace_info *info);
void writer_free(struct writer *writer);

void writer_add(struct writer *writer, const struct event *event);
void writer_add_all(struct writer *writer, const struct event *events, size_t count);

/* For an importer: the name of a task whose process is not known. */
void writer_name_task(struct writer *writer, uint32_t tid, const char name[RS_COMM_SIZE]);

enum place {
	PLACE_THREAD, /* the thread's own track: a system call's beginning or end, or an instant */
	PLACE_USER, /* a track beside that, or else one of the CPU's; ends are paired by name */
	PLACE_KERNEL, /* another of the CPU's */
};

/* For an importer, at the event's time, thread and CPU. Returns false if it has no place there. */
bool writer_add_track_event(struct writer *writer, const struct event *event, enum place place,
			    struct track_event *te);

/* The source was damaged, so the file must not claim to be whole. */
void writer_set_truncated(struct writer *writer);

/* For calls of probed functions that the source could not follow. */
void writer_add_missed(struct writer *writer, uint64_t count);

/* Makes the file hold all so far. No event from before @time is still to come. */
void writer_flush(struct writer *writer, uint64_t time);

/* Marks the file as whole. The source has ended every CPU with RS_CPU_STOPPED. */
void writer_finish(struct writer *writer, uint64_t time, const struct rs_cpu_count *cpus,
		   size_t cpu_count);

struct writer_totals writer_totals(const struct writer *writer);
struct writer_totals writer_totals_add(struct writer_totals a, struct writer_totals b);

/* About how large the file would be if it ended now. */
uint64_t writer_size(const struct writer *writer);

#endif
