/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RS_TASKS_H
#define RS_TASKS_H

#include <linux/sched.h>

#include "uapi/events.h"

void rs_describe_task(struct rs_task *to, struct task_struct *task);
void rs_describe_rss(struct rs_rss *to, struct mm_struct *mm);
void rs_tasks_record(void);
ssize_t rs_tasks_read(char __user *to, size_t room, loff_t *offset);

#endif
