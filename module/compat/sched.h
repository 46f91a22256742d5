/* SPDX-License-Identifier: GPL-2.0-only */
/* Older prototypes of the probes on sched_switch. */

/* Before 5.18. */
static void probe_switch_stateless(void *data, bool preempt, struct task_struct *prev,
				   struct task_struct *next)
{
	probe_switch(data, preempt, prev, next, rs_task_state(prev));
}

#define RS_OLDER_SCHED_PROBES(event) RS_PROBE(event, sched_switch, probe_switch_stateless)
