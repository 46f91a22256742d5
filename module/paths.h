/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Names files from a probe, as the current task sees them.
 *
 * Each @to lies in the scratch buffer. A function writes a string of at most RS_MAX_PATH bytes there, and
 * returns its size with the NUL. RS_CUT_MARK stands for any part that is missing.
 */
#ifndef RS_PATHS_H
#define RS_PATHS_H

#include <linux/path.h>
#include <linux/percpu.h>

#include "uapi/events.h"

/* Room to build a record's text, which is too large for the stack. */
struct rs_scratch {
	u64 words[RS_MAX_TEXT / sizeof(u64)];
};

extern struct rs_scratch __percpu *rs_scratch;

/*
 * Returns this CPU's scratch buffer, and disables preemption until rs_put_scratch(). Call
 * it only in task context.
 */
static __always_inline void *rs_get_scratch(void)
{
	preempt_disable_notrace();
	return this_cpu_ptr(rs_scratch);
}

static __always_inline void rs_put_scratch(void)
{
	preempt_enable_notrace();
}

/*
 * Allocates the scratch buffers, and finds out whether paths can be followed across mounts. It is
 * called once, at load. Returns 0 or -ENOMEM.
 */
int rs_paths_init(void);

/* Names @path, which the caller keeps from being freed. */
u32 rs_name_path(char *to, const struct path *path);

/* Names the file of @fd, or the working directory for AT_FDCWD. A closed @fd is named "". */
u32 rs_name_descriptor(char *to, int fd);

/*
 * Names the file of @fd at the end of the RS_MAX_PATH bytes at @room, which saves moving the name.
 * Returns its start. Here AT_FDCWD counts as closed.
 */
char *rs_name_descriptor_at_end(char *room, int fd);

/* Copies @path from user memory. Returns 0 unless it lies in ordinary, resident memory. */
u32 rs_copy_user_path(char *to, const char __user *path);

#endif
