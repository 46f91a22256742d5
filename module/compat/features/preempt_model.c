// SPDX-License-Identifier: GPL-2.0-only
/* Compiles if the kernel tells which model of preemption it was booted with. */
#include <linux/sched.h>

bool (*test)(void) = preempt_model_preemptible;
