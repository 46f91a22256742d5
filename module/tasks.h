/* SPDX-License-Identifier: GPL-2.0-only */
/* Describes tasks and their memory, in the structs of uapi/events.h. */
#ifndef RS_TASKS_H
#define RS_TASKS_H

#include <linux/sched.h>

#include "capture.h"

/* Fills in @to, but leaves to->mm 0. It is safe in any probe, even for a reaped @task. */
void rs_describe_task(struct rs_task *to, struct task_struct *task);

/* Fills in @to from the counters of @mm. It is safe in any probe. */
void rs_describe_rss(struct rs_rss *to, struct mm_struct *mm);

/*
 * Records every existing task in the ring, for a capture that starts at load. Its collector
 * will come too late to ask about those that exit meanwhile.
 */
void rs_tasks_record(struct rs_capture *capture);

/*
 * The device's read(), as uapi/ring.h describes it. Copies the records of as many tasks as
 * fit in @room, and moves *@offset past them. Returns the bytes copied, 0 after the last
 * task, or a negative errno.
 */
ssize_t rs_tasks_read(char __user *to, size_t room, loff_t *offset);

#endif
