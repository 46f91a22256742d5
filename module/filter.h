/* SPDX-License-Identifier: GPL-2.0-only */
/* Whose system calls, faults, allocations, stacks and calls are recorded. */
#ifndef RS_FILTER_H
#define RS_FILTER_H

#include <linux/bitops.h>
#include <linux/sched.h>

#include "uapi/control.h"

struct rs_watch_list {
	pid_t pids[RS_MAX_PIDS];
	unsigned int count;
	bool has_children; /* the caller's, from now on */
};

/* A bit for each tgid, or NULL for everyone. It is freed only while no probe is attached. */
extern unsigned long *rs_watched;
extern pid_t rs_collector;

/* The caller becomes the collector. The identity probes must be attached. */
int rs_filter_start(const struct rs_watch_list *list);
void rs_filter_end(void);
void rs_filter_inherit(const struct task_struct *child);

static __always_inline bool rs_filter_is_on(void)
{
	return READ_ONCE(rs_watched);
}

static __always_inline bool rs_filter_has(const struct task_struct *task)
{
	const unsigned long *watched = READ_ONCE(rs_watched);

	/* The collector's own work would make more work for it, without end. */
	return task->tgid != READ_ONCE(rs_collector) &&
	       (likely(!watched) || test_bit(task->tgid, watched));
}

/* An interrupt acts for no process, so choosing any leaves it out. */
static __always_inline bool rs_filter_has_context(u32 irq_context)
{
	return irq_context ? !rs_filter_is_on() : rs_filter_has(current);
}

#endif
