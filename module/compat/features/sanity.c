// SPDX-License-Identifier: GPL-2.0-only
/* Compiles on every kernel. If it does not, the toolchain is at fault. */
#include <linux/blkdev.h>
#include <linux/mm.h>
#include <linux/sched.h>

pid_t test(struct task_struct *task);

pid_t test(struct task_struct *task)
{
	return task->pid;
}
