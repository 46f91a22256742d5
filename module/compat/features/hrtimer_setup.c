// SPDX-License-Identifier: GPL-2.0-only
/* Compiles if hrtimer_setup() exists. */
#include <linux/hrtimer.h>

void *test = hrtimer_setup;
