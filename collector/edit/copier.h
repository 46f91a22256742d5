/* SPDX-License-Identifier: MIT */
/*
 * Writes the items of one trace, or of several, into a new trace. Interned ids and track uuids
 * are given afresh. Times, pids and CPUs move as each source says.
 */
#ifndef EDIT_COPIER_H
#define EDIT_COPIER_H

#include "analysis/timeline.h"
#include "perfetto/bundle.h"
#include "perfetto/trace_info.h"
#include "perfetto/track_events.h"

#define KTHREADD_PID 2

/* A trace that is being copied. With zeros after ->timeline, nothing in it moves. */
struct source {
	struct timeline timeline;
	int64_t shift; /* added to its times */
	uint32_t pid_base; /* added to its pids; the traces of one machine share it */
	uint32_t cpu_base; /* added to its CPUs' numbers */
	uint32_t serial; /* tells it from the other sources */
	bool has_sched_peer; /* Another source has the switches of this one's CPUs. */
	char *machine_name; /* a prefix for its tracks that belong to no process, or NULL */
};

/* This is in the ->data of a source's track. */
struct copied_track {
	uint64_t uuid; /* in the copy; 0 until the track has been written */

	/* copy_window() keeps a counter's last value before the window here. */
	bool has_value;
	bool is_derived;
	struct annotation value;
};

struct copied_cpu {
	struct bundle *bundle; /* NULL until its first event */
	bool has_switched;
	uint32_t running; /* the tid, in the copy */
};

struct copier {
	struct output output;
	struct tracks tracks;
	struct tasks tasks; /* by their tids in the copy */
	struct map shared_tracks; /* the uuids of the tracks that a machine's sources share */
	struct map moved; /* struct named_slices, by tid, for events moved from a CPU's track */
	struct copied_cpu *cpus;
	uint32_t cpu_limit;
	uint64_t start_time;
	uint64_t time; /* of the item that is being copied, on the copy's clock */
	uint32_t items_until_flush;
};

/* Writes the header to @fd. Every copier must be ended with copier_finish(). */
void copier_init(struct copier *copier, int fd, const struct trace_info *info);

/* Writes the trailer and frees the copier. Returns the errno of any failed write, or 0. */
int copier_finish(struct copier *copier, struct trailer trailer, struct source *sources,
		  size_t count);

/* Copies one item of @source. Items must come in the order of their shifted times. */
void copier_take(struct copier *copier, struct source *source, const struct item *item);

/* Copies a decoded track event, and may change @te. @time is on the source's own clock. */
void copier_take_track_event(struct copier *copier, struct source *source, uint64_t time,
			     struct track *track, bool is_derived, struct track_event *te);

/* Copies every item of the @count @sources, which are open and unread, in time order. */
void copy_all(struct copier *copier, struct source *sources, size_t count);

/* The rest is for the files of this folder. */

/* Returns the copier's state for @track, first making a zeroed one. The timeline frees it. */
struct copied_track *copied_track(struct track *track);

/* Returns the copy's CPU for the CPU @number of @source, with room in its bundle for an event. */
struct copied_cpu *copier_cpu(struct copier *copier, const struct source *source, uint32_t number);

/* Returns what a pid or a tid of @source becomes. The idle task stays 0. */
static inline uint32_t pid_in_copy(const struct source *source, uint64_t pid)
{
	if (!(uint32_t)pid)
		return 0;
	return (uint32_t)pid + source->pid_base;
}

/*
 * Returns what a process's pid becomes. Perfetto takes only the children of pid 2 for kernel
 * threads, so every machine's kthreadd becomes a thread of that one process.
 */
static inline uint32_t tgid_in_copy(const struct source *source, uint64_t tgid)
{
	if (tgid == KTHREADD_PID)
		return KTHREADD_PID;
	return pid_in_copy(source, tgid);
}

/* Returns the copy's task for the @tid of @source, first adding a nameless one. */
static inline struct task *copier_task(struct copier *copier, const struct source *source,
				       uint64_t tid)
{
	return tasks_get(&copier->tasks, pid_in_copy(source, tid));
}

#endif
