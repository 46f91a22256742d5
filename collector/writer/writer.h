/* SPDX-License-Identifier: MIT */
/* Turns events into a Perfetto trace, in memory that does not grow with their number. */
#ifndef WRITER_WRITER_H
#define WRITER_WRITER_H

#include "event/event.h"
#include "model/track_event.h"
#include "perfetto/trace_info.h"

/* How deeply one thread's marker slices may nest. */
#define MAX_MARKER_DEPTH 128
/* A process or user may have this many counter and async names, and as many open async slices. */
#define MAX_MARKER_NAMES 1024

struct writer;

/* What a writer has done so far, and what it had to leave out. */
struct writer_totals {
	uint64_t bytes; /* written to the file */
	int error; /* the errno of the first failed write, or 0 */
	uint64_t untracked_allocations; /* past MAX_TRACKED_ALLOCATIONS */
	uint64_t malformed_markers;
	uint64_t excess_markers; /* past one of the limits above */
	uint64_t missed_returns; /* calls of probed functions whose return was not seen */
	uint64_t excess_counter_values; /* whose keys were past MAX_COUNTER_KEYS */
	uint64_t lost_messages; /* of the kernel's log, overwritten before they were read */
};

/* Begins a trace in @fd, which stays the caller's. Free the result with writer_free(). */
struct writer *writer_new(int fd, const struct trace_info *info);

/* Frees the writer, and discards whatever it has not yet written. */
void writer_free(struct writer *writer);

/* Adds one event. Events must come in time order, and from CPUs below the trace's cpu_limit. */
void writer_add(struct writer *writer, const struct event *event);

/* Adds @count events, at least one, at less cost than adding them one by one. */
void writer_add_all(struct writer *writer, const struct event *events, size_t count);

/* Lets an importer name a task whose process is not known. */
void writer_name_task(struct writer *writer, uint32_t tid, const char name[RS_COMM_SIZE]);

/* The track on which an imported TrackEvent goes. */
enum place {
	/* The thread's own. The event is an instant, or a system call's begin or end. */
	PLACE_THREAD,
	/* A child of the thread's track, or the CPU's if the thread is not known. */
	PLACE_USER,
	/* The CPU's track of kernel events. Here and in PLACE_USER, ends are paired by name. */
	PLACE_KERNEL,
};

/*
 * Lets an importer add @te, which may be changed, at the time and in the thread and CPU of @event.
 * Returns false if it was left out: its thread is not known, or it ends a call that is not open.
 */
bool writer_add_track_event(struct writer *writer, const struct event *event, enum place place,
			    struct track_event *te);

/* Tells the writer that the source was damaged, so that the file does not claim to be whole. */
void writer_set_truncated(struct writer *writer);

/* Counts calls of probed functions that the source could not follow to their return. */
void writer_add_missed(struct writer *writer, uint64_t count);

/* Writes everything so far to the file. No event from before @time may still be to come. */
void writer_flush(struct writer *writer, uint64_t time);

/* Writes the rest, and the trailer. The source must have ended every CPU with RS_CPU_STOPPED. */
void writer_finish(struct writer *writer, uint64_t time, const struct rs_cpu_count *cpus,
		   size_t cpu_count);

/* Returns the totals so far. */
struct writer_totals writer_totals(const struct writer *writer);

/* Returns the sum of two files' totals, with the earlier error. */
struct writer_totals writer_totals_add(struct writer_totals a, struct writer_totals b);

/* Returns about how large the file would be if it ended now. */
uint64_t writer_size(const struct writer *writer);

#endif
