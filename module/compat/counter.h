/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reads the CPU's counter, and the timekeeper's parameters for it. The counter is trusted
 * only where the kernel lets the vDSO read it, which rules out every known erratum.
 */
#ifndef RS_COMPAT_COUNTER_H
#define RS_COMPAT_COUNTER_H

#include <linux/notifier.h>

#include "detected.h"

#if defined(RS_HAVE_TIMEKEEPER) && defined(CONFIG_GENERIC_GETTIMEOFDAY)
#if defined(CONFIG_X86)
#include <asm/msr.h>
#include <asm/tsc.h>
#define rs_read_counter() rdtsc_ordered()
#define rs_is_counter(mode) ((mode) == VDSO_CLOCKMODE_TSC)
#elif defined(CONFIG_ARM_ARCH_TIMER)
#include <asm/arch_timer.h>
#define rs_read_counter() __arch_counter_get_cntvct()
#define rs_is_counter(mode) ((mode) != VDSO_CLOCKMODE_NONE)
#elif defined(CONFIG_RISCV)
#include <asm/timex.h>
#define rs_read_counter() get_cycles64()
#define rs_is_counter(mode) ((mode) == VDSO_CLOCKMODE_ARCHTIMER)
#endif
#endif

#ifdef rs_read_counter
#include <linux/pvclock_gtod.h>
#include <linux/timekeeper_internal.h>

/*
 * Gives the boot *@time at the timekeeper's last reading of *@cycles, and its rate as
 * *@mult and *@shift. Returns false if the clocksource is not the CPU's counter.
 */
static inline bool rs_read_timekeeper(const struct timekeeper *keeper, u64 *cycles, u64 *time,
				      u32 *mult, u32 *shift)
{
	const struct tk_read_base *base = &keeper->tkr_mono;

	*cycles = base->cycle_last;
	*time = base->base + keeper->offs_boot + (base->xtime_nsec >> base->shift);
	*mult = base->mult;
	*shift = base->shift;
	return rs_is_counter(base->clock->vdso_clock_mode);
}
#else
/* Without a counter no timebase is ever published, and readers ask the kernel for the time. */
#define rs_read_counter() 0
#define pvclock_gtod_register_notifier(block) ((void)(block))
#define pvclock_gtod_unregister_notifier(block) ((void)(block))

static inline bool rs_read_timekeeper(const void *keeper, u64 *cycles, u64 *time, u32 *mult,
				      u32 *shift)
{
	return false;
}
#endif

#endif
