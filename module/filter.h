/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The pid filter. It decides whose system calls, faults, allocations, stacks and function
 * calls are recorded. A process that passes it is "watched".
 */
#ifndef RS_FILTER_H
#define RS_FILTER_H

#include <linux/bitops.h>
#include <linux/sched.h>

#include "uapi/control.h"

/* The processes to watch, with their descendants. An empty list means all. */
struct rs_watch_list {
	pid_t pids[RS_MAX_PIDS];
	unsigned int count;
	bool has_children; /* also watch the collector's future descendants */
};

/* A bit for each watched tgid, or NULL if all are. It is freed only while no probe is attached. */
extern unsigned long *rs_watched;

/* The collector's tgid, or 0. */
extern pid_t rs_collector;

/*
 * Starts watching @list, and takes the calling process for the collector. The identity
 * probes must be attached already, so that no fork is missed. Returns 0 or -ENOMEM.
 */
int rs_filter_start(const struct rs_watch_list *list);

/* Frees the filter. No probe may be running. */
void rs_filter_end(void);

/* At a fork: watches @child if, and only if, the current process is watched. */
void rs_filter_inherit(const struct task_struct *child);

/* Returns whether only some processes are watched. */
static __always_inline bool rs_filter_is_on(void)
{
	return READ_ONCE(rs_watched);
}

/* Returns whether @task is watched. The collector never is. */
static __always_inline bool rs_filter_has(const struct task_struct *task)
{
	const unsigned long *watched = READ_ONCE(rs_watched);

	/* Recording the collector's system calls would make it issue more, without end. */
	return task->tgid != READ_ONCE(rs_collector) &&
	       (likely(!watched) || test_bit(task->tgid, watched));
}

/*
 * Returns whether the running code is watched. @irq_context is from rs_irq_context(). An
 * interrupt belongs to no process, so it is watched only while the filter is off.
 */
static __always_inline bool rs_filter_has_context(u32 irq_context)
{
	return irq_context ? !rs_filter_is_on() : rs_filter_has(current);
}

#endif
