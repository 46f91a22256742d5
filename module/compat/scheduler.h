/* SPDX-License-Identifier: GPL-2.0-only */
/* What can be seen of preemption and throttling, on every kernel. */
#ifndef RS_COMPAT_SCHEDULER_H
#define RS_COMPAT_SCHEDULER_H

#include <linux/sched.h>
#include <linux/sched/rt.h>

#include "detected.h"

#ifndef RS_HAVE_PREEMPT_MODEL
#define preempt_model_preemptible() \
	(IS_ENABLED(CONFIG_PREEMPTION) && !IS_ENABLED(CONFIG_PREEMPT_DYNAMIC))
#endif

/* A deadline task counts too, and so does one that has only inherited its priority. */
static inline bool rs_is_realtime(const struct task_struct *task)
{
	return task->prio < MAX_RT_PRIO;
}

/* Returns whether a cgroup's quota holds back @task. The lock of its run queue must be held. */
static inline bool rs_is_over_quota(const struct task_struct *task)
{
#if defined(RS_HAVE_TASK_THROTTLED)
	return task->throttled;
#elif defined(CONFIG_CFS_BANDWIDTH)
	if (rs_is_realtime(task) || !task->se.on_rq)
		return false;
	/* The scheduler takes a throttled group off its parent's queue. */
	for (const struct sched_entity *group = task->se.parent; group; group = group->parent)
		if (!group->on_rq)
			return true;
	return false;
#else
	return false;
#endif
}

#endif
