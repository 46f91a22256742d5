/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * CLOCK_BOOTTIME for the probes, at a quarter of ktime_get_boot_fast_ns()'s cost.
 *
 * Between two updates of the kernel's timekeeper, the time is a linear function of the
 * clocksource's cycles. Where that source is the CPU's own counter, we do as the vDSO does:
 * each ring keeps a copy of the function's parameters, and reading the time takes only the
 * counter and a multiplication.
 */
#ifndef RS_CLOCK_H
#define RS_CLOCK_H

#include "compat/counter.h"

#define RS_TIMEBASE_SHIFT 32

/* The time is @time + ((counter - @cycles) * @mult >> RS_TIMEBASE_SHIFT). */
struct rs_timebase {
	u64 cycles;
	u64 time; /* in ns, when the counter read @cycles */
	u64 mult;
	/* How long it is valid; 0 if the counter is not the clocksource. */
	unsigned long max_cycles;
	u32 seq; /* rs_timebase_seq when this copy was made */
};

/* Changes whenever the timebase does, which makes every copy stale. */
extern u32 rs_timebase_seq;

struct rs_log_clock;

/* Starts following the timekeeper. Until then, readers ask the kernel for the time. */
void rs_clock_start(void);

/* Stops following the timekeeper, and makes every copy stale. */
void rs_clock_stop(void);

/* Says whether the system is suspending. While it is, readers do not use the counter. */
void rs_clock_set_asleep(bool is_asleep);

/* Reads our clock and that of the kernel's log. */
void rs_clock_read_log(struct rs_log_clock *result);

/* Returns whether every CPU's times come from its counter at present. */
bool rs_clock_is_counter(void);

/* The slow path of rs_clock_read(): refreshes @copy if it can, and returns the time. */
u64 __cold rs_clock_read_slowly(struct rs_timebase *copy);

/* Sets *@time from the counter. Returns false if @timebase is too old for that to be right. */
static __always_inline bool rs_timebase_read(const struct rs_timebase *timebase, u64 *time)
{
	const u64 cycles = rs_read_counter() - timebase->cycles;

	if (unlikely(cycles >= timebase->max_cycles))
		return false;
	*time = timebase->time + ((unsigned long)cycles * timebase->mult >> RS_TIMEBASE_SHIFT);
	return true;
}

/* The fast path of rs_clock_read(). Returns false if @copy is stale. */
static __always_inline bool rs_clock_try_read(const struct rs_timebase *copy, u64 *time)
{
	return likely(copy->seq == READ_ONCE(rs_timebase_seq)) &&
	       likely(rs_timebase_read(copy, time));
}

/*
 * Returns CLOCK_BOOTTIME in ns. It is safe in any context. @copy is the caller's cache: it
 * starts as zeros, and nothing else may use it at the same time.
 */
static __always_inline u64 rs_clock_read(struct rs_timebase *copy)
{
	u64 time;

	if (rs_clock_try_read(copy, &time))
		return time;
	return rs_clock_read_slowly(copy);
}

#endif
