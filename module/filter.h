/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The pid filter. It decides whose system calls, faults, allocations, stacks and function
 * calls are recorded. A process that passes it is "watched".
 */
#ifndef RS_FILTER_H
#define RS_FILTER_H

#include <linux/bitops.h>
#include <linux/sched.h>

#include "capture.h"

/*
 * Starts watching @list, and takes the calling process for the collector. The identity
 * probes must be attached already, so that no fork is missed. Returns 0 or -ENOMEM.
 *
 * capture->watched has a bit for each watched tgid, or is NULL if all are.
 */
int rs_filter_start(struct rs_capture *capture, const struct rs_watch_list *list);

/* Frees the filter. No probe may be running. */
void rs_filter_end(struct rs_capture *capture);

/* At a fork: watches @child if, and only if, the current process is watched. */
void rs_filter_inherit(struct rs_capture *capture, const struct task_struct *child);

/* Returns whether only some processes are watched. */
static __always_inline bool rs_filter_is_on(const struct rs_capture *capture)
{
	return data_race(capture->watched);
}

/* Returns whether @task is watched. The capture's own collector never is. */
static __always_inline bool rs_filter_has(const struct rs_capture *capture,
					  const struct task_struct *task)
{
	const unsigned long *watched = READ_ONCE(capture->watched);

	/* Recording the collector's system calls would make it issue more, without end. */
	return task->tgid != READ_ONCE(capture->collector) &&
	       (likely(!watched) || test_bit(task->tgid, watched));
}

/*
 * Returns whether the running code is watched. @irq_context is from rs_irq_context(). An
 * interrupt belongs to no process, so it is watched only while the filter is off.
 */
static __always_inline bool rs_filter_has_context(const struct rs_capture *capture, u32 irq_context)
{
	if (irq_context)
		return !rs_filter_is_on(capture);
	return rs_filter_has(capture, current);
}

#endif
