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

/* Without a counter no timebase is ever published, and readers ask the kernel for the time. */
#ifndef rs_read_counter
#define rs_read_counter() 0
#define rs_is_counter(mode) false
#endif

/* What the timekeeper has just worked out. */
struct rs_timekeeping {
	u64 cycles; /* its last reading of the clocksource */
	u64 monotonic; /* CLOCK_MONOTONIC at that reading */
	u64 boot_offset; /* the time spent suspended, by which CLOCK_BOOTTIME is ahead */
	s64 real_offset; /* by which CLOCK_REALTIME is ahead */
	u32 mult; /* with @shift, the clocksource's rate */
	u32 shift;
	bool is_counter; /* the clocksource is the CPU's counter */
};

#ifdef RS_HAVE_TIMEKEEPER
#include <linux/pvclock_gtod.h>
#include <linux/timekeeper_internal.h>

static inline struct rs_timekeeping rs_read_timekeeper(const struct timekeeper *keeper)
{
	const struct tk_read_base *base = &keeper->tkr_mono;

	return (struct rs_timekeeping){
		.cycles = base->cycle_last,
		.monotonic = base->base + (base->xtime_nsec >> base->shift),
		.boot_offset = keeper->offs_boot,
		.real_offset = keeper->offs_real,
		.mult = base->mult,
		.shift = base->shift,
		.is_counter = rs_is_counter(base->clock->vdso_clock_mode),
	};
}
#else
#define pvclock_gtod_register_notifier(block) ((void)(block))
#define pvclock_gtod_unregister_notifier(block) ((void)(block))
#define rs_read_timekeeper(keeper) ((struct rs_timekeeping){ 0 })
#endif

#endif
