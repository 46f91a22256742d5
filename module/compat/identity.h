/* SPDX-License-Identifier: GPL-2.0-only */
/* Older prototypes of the probes in events/identity.c. */

/* Before 6.18. */
static void probe_newtask_long(void *capture, struct task_struct *task, unsigned long clone_flags)
{
	probe_newtask(capture, task, clone_flags);
}

/* Before 6.16. */
static void probe_exit_task_only(void *capture, struct task_struct *task)
{
	probe_exit(capture, task, false);
}

#define RS_OLDER_IDENTITY_PROBES                                 \
	RS_PROBE(RS_TASK_NEW, task_newtask, probe_newtask_long), \
		RS_PROBE(RS_TASK_EXIT, sched_process_exit, probe_exit_task_only)
