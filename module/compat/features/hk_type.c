// SPDX-License-Identifier: GPL-2.0-only
/* Compiles if the kinds of housekeeping are named HK_TYPE_*, and not HK_FLAG_*. */
#include <linux/sched/isolation.h>

int test = HK_TYPE_TICK;
