/* SPDX-License-Identifier: MIT */
/* The scope is the part of a trace that counts: a stretch of time, some tasks and some CPUs. */
#ifndef ANALYSIS_SCOPE_H
#define ANALYSIS_SCOPE_H

#include "reader/item.h"
#include "uapi/control.h"

#define MAX_THREAD_NAME 64
#define MAX_SCOPE_NAMES 16
#define NO_CPU (-1)

struct thread;
struct timeline;

struct scope {
	uint64_t from;
	uint64_t to; /* exclusive */

	/* Processes or threads, by number and by shell pattern. None of either means all. */
	uint32_t pids[RS_MAX_PIDS];
	size_t pid_count;
	char names[MAX_SCOPE_NAMES][MAX_THREAD_NAME];
	size_t name_count;
	bool may_lack_names; /* It is no mistake if no thread has one of them. */

	bool has_cpus; /* Otherwise it has all. */
	bool cpus[MAX_CPUS];
};

static inline bool scope_has_all_tasks(const struct scope *scope)
{
	return !scope->pid_count && !scope->name_count;
}

static inline bool scope_has_time(const struct scope *scope, uint64_t time)
{
	return time >= scope->from && time < scope->to;
}

static inline bool scope_has_cpu(const struct scope *scope, uint32_t cpu)
{
	return !scope->has_cpus || (cpu < MAX_CPUS && scope->cpus[cpu]);
}

/* Returns whether @pid or @tid is among the scope's numbers. */
bool scope_lists_number(const struct scope *scope, uint32_t pid, uint32_t tid);

/* Returns a bit for each of the scope's names that matches @name. */
uint32_t scope_match_name(const struct scope *scope, const char *name);

/*
 * Replays a new @timeline, to find the threads that end up with one of its scope's names, or whose
 * process does. Returns a name that no thread has, or NULL. A live trace needs no such replay.
 */
const char *scope_resolve_names(struct timeline *timeline);

/* The slow path of timeline_has_thread(). */
bool scope_lists_thread(const struct timeline *timeline, const struct thread *thread);

/* Returns whether the scope includes the thread @tid, which may be 0, of the process @pid. */
bool timeline_has_task(const struct timeline *timeline, uint32_t pid, uint32_t tid);

/* Returns the CPU whose interrupts have their events on @track, or NO_CPU. */
int cpu_of_track(const struct track *track);

#endif
