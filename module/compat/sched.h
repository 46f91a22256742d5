/* SPDX-License-Identifier: GPL-2.0-only */
/* Older prototypes of the probes on sched_switch. */

/* Before 5.18. */
static void probe_switch_stateless(void *capture, bool preempt, struct task_struct *prev,
				   struct task_struct *next)
{
	unsigned int state = rs_task_state(prev);

	/* A waker has already replaced the state in which the task went to sleep. */
	if (unlikely(state == TASK_WAKING))
		state = prev->sched_contributes_to_load ? TASK_UNINTERRUPTIBLE : TASK_INTERRUPTIBLE;
	probe_switch(capture, preempt, prev, next, state);
}

#define RS_OLDER_SCHED_PROBES(event) RS_PROBE(event, sched_switch, probe_switch_stateless)
