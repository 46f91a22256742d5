// SPDX-License-Identifier: GPL-2.0-only
/* Compiles if a cgroup's tasks are throttled one by one, and not with their queue. */
#include <linux/sched.h>

int test = offsetof(struct task_struct, throttled);
