// SPDX-License-Identifier: GPL-2.0-only
/* Compiles if a module can follow the timekeeper and read its fields. */
#include <linux/pvclock_gtod.h>
#include <linux/timekeeper_internal.h>

u64 test(const struct timekeeper *keeper);

u64 test(const struct timekeeper *keeper)
{
	const struct tk_read_base *base = &keeper->tkr_mono;

	return pvclock_gtod_register_notifier(NULL) + keeper->offs_boot + base->cycle_last +
	       base->base + base->xtime_nsec + base->mult + base->shift +
	       base->clock->vdso_clock_mode;
}
