/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * CLOCK_BOOTTIME for the probes, at a quarter of ktime_get_boot_fast_ns()'s cost.
 *
 * Between two updates of the kernel's timekeeper, its clock is a straight line
 * through the clocksource's readings. Where that source is the CPU's own counter,
 * each ring keeps a copy of the line, and so needs only the counter and a multiply.
 */
#ifndef RS_CLOCK_H
#define RS_CLOCK_H

#include "compat/counter.h"

#define RS_SLOPE_SHIFT 32

struct rs_line {
	u64 cycles;
	u64 time; /* at that reading */
	u64 slope;
	unsigned long span; /* the cycles for which it is good; 0 if the counter is not the clock */
	u32 version;
};

extern u32 rs_line_version;

void rs_clock_start(void);
void rs_clock_stop(void);
void rs_clock_set_asleep(bool is_asleep);
bool rs_clock_is_counter(void);
u64 __cold rs_clock_read_slowly(struct rs_line *copy);

static __always_inline bool rs_line_read(const struct rs_line *line, u64 *time)
{
	const u64 cycles = rs_read_counter() - line->cycles;

	*time = line->time + ((unsigned long)cycles * line->slope >> RS_SLOPE_SHIFT);
	return cycles < line->span;
}

/* Safe in any context. The @copy starts as zeros, and nothing else may be using it. */
static __always_inline u64 rs_clock_read(struct rs_line *copy)
{
	u64 time;

	if (likely(copy->version == READ_ONCE(rs_line_version) && rs_line_read(copy, &time)))
		return time;
	return rs_clock_read_slowly(copy);
}

#endif
