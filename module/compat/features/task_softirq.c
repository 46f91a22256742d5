// SPDX-License-Identifier: GPL-2.0-only
/* Compiles if a softirq can be preempted, and so belongs to a task, as on PREEMPT_RT. */
#include <linux/sched.h>

int test(struct task_struct *task);

int test(struct task_struct *task)
{
	return task->softirq_disable_cnt;
}
