// SPDX-License-Identifier: GPL-2.0-only
/* Compiles if __task_state_index() exists. */
#include <linux/sched.h>

unsigned int test(void);

unsigned int test(void)
{
	return __task_state_index(0, 0);
}
