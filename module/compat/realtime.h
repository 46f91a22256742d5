/* SPDX-License-Identifier: GPL-2.0-only */
/* Hard irq_works and nohz_full CPUs, on every kernel. */
#ifndef RS_COMPAT_REALTIME_H
#define RS_COMPAT_REALTIME_H

#include <linux/irq_work.h>
#include <linux/sched/isolation.h>

#include "detected.h"

#ifndef IRQ_WORK_INIT_HARD
#define IRQ_WORK_INIT_HARD(function) \
	((struct irq_work){ .flags = ATOMIC_INIT(IRQ_WORK_HARD_IRQ), .func = (function) })
#endif

#ifndef RS_HAVE_HK_TYPE
#define HK_TYPE_TICK HK_FLAG_TICK
#endif

/* This is tick_nohz_full_cpu(), whose mask older kernels do not export. */
static inline bool rs_cpu_is_nohz_full(unsigned int cpu)
{
	return !housekeeping_cpu(cpu, HK_TYPE_TICK);
}

#endif
