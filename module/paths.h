/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Names files from a probe, as the current task sees them. Each function writes
 * at most RS_MAX_PATH bytes at @to, the last a NUL, and returns how many.
 */
#ifndef RS_PATHS_H
#define RS_PATHS_H

#include <linux/path.h>
#include <linux/percpu.h>

#include "uapi/events.h"

/* Room for a record's text. Only probes in task context use it, with preemption off. */
struct rs_scratch {
	u64 words[RS_MAX_TEXT / sizeof(u64)];
};

DECLARE_PER_CPU(struct rs_scratch, rs_scratch);

static __always_inline void *rs_get_scratch(void)
{
	preempt_disable_notrace();
	return this_cpu_ptr(&rs_scratch);
}

static __always_inline void rs_put_scratch(void)
{
	preempt_enable_notrace();
}

void rs_paths_init(void);

/* The caller keeps the path from being freed. */
u32 rs_name_path(char *to, const struct path *path);

/* AT_FDCWD is the working folder. A descriptor that is not open has the name "". */
u32 rs_name_descriptor(char *to, int fd);

/* Returns 0 if the memory cannot be read without a fault. */
u32 rs_copy_user_path(char *to, const char __user *path);

#endif
