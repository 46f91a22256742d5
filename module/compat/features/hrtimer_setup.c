// SPDX-License-Identifier: GPL-2.0-only
#include <linux/hrtimer.h>

void *test = hrtimer_setup;
