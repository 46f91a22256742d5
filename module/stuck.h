/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds a process that is stuck with its mmap_lock held, as on a stalled disk. */
#ifndef RS_STUCK_H
#define RS_STUCK_H

#include <linux/fs.h>
#include <linux/sched.h>

struct rs_stuck_process {
	pid_t pid; /* 0 if it is exiting */
	char name[TASK_COMM_LEN];
};

/*
 * Returns whether a process that maps @inode keeps its mmap_lock for @patience jiffies, and if so
 * describes it in @stuck. It takes no mmap_lock itself.
 */
bool rs_find_stuck_process(struct inode *inode, unsigned long patience,
			   struct rs_stuck_process *stuck);

#endif
