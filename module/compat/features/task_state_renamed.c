// SPDX-License-Identifier: GPL-2.0-only
/* Compiles if a task's state is called __state. */
#include <linux/sched.h>

unsigned int test(struct task_struct *task);

unsigned int test(struct task_struct *task)
{
	return task->__state;
}
