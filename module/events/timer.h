/* SPDX-License-Identifier: GPL-2.0-only */
/* When an hrtimer was due. Call these as it expires, with interrupts still masked. */
#ifndef RS_TIMER_H
#define RS_TIMER_H

#include "../capture.h"
#include "../compat/hrtimer.h"

/* Returns the end of the timer's slack, on CLOCK_BOOTTIME. */
u64 rs_timer_due(struct rs_capture *capture, const struct hrtimer *timer);

/* Returns whether an interrupt was set for that very time, and has now come to run the timer. */
bool rs_timer_is_exact(const struct hrtimer *timer);

#endif
