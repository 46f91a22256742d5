/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A driver with planted faults, for the system tests. Writing "NAME NUMBER" to /dev/gadget runs the
 * command of that name, and returns once it is over.
 */
#ifndef GADGET_H
#define GADGET_H

#include <linux/hrtimer.h>
#include <linux/kernel.h>
#include <linux/version.h>

/* In events.c. */
void gadget_send_frames(unsigned long count);
void gadget_send_from_interrupt(unsigned long count);
void gadget_transfer(unsigned long count);
void gadget_log(unsigned long count);

/* In thermal.c. The first use adds a zone and a fan. It takes thousandths of a degree. */
void gadget_heat(unsigned long temperature);
void gadget_remove_thermal(void);

/* In memory.c. */
void gadget_leak(unsigned long count);
void gadget_free_leaks(void);
void gadget_time_kmalloc(unsigned long count); /* leaves the parameter longest_ns */
void gadget_call_other_twin(unsigned long count);

/* In scheduling.c. Each takes milliseconds. */
void gadget_work_for(unsigned long length); /* of the thread's own time */
void gadget_wake_early(unsigned long wait);
void gadget_preempt_softirq(unsigned long length);
void gadget_hold_spinlock(unsigned long length);

/* In stalls.c. Most take milliseconds. Those that start or queue something return at once. */
void gadget_mask_interrupts(unsigned long length);
void gadget_hold_raw_lock(unsigned long length);
void gadget_disable_preemption(unsigned long length);
void gadget_run_tasklet(unsigned long length);
void gadget_start_storm(unsigned long length);
void gadget_start_slow_handler(unsigned long length);
void gadget_start_transfer(unsigned long length);
void gadget_start_receiving(unsigned long delay);
void gadget_queue_work(unsigned long length);
void gadget_delay_work(unsigned long delay);
void gadget_await(unsigned long unused); /* the end of a transfer, or of the work */
void gadget_reclaim(unsigned long address);
void gadget_deepen_idle(unsigned long length);
void gadget_end_stalls(void);

static inline void gadget_setup_timer(struct hrtimer *timer,
				      enum hrtimer_restart (*function)(struct hrtimer *),
				      enum hrtimer_mode mode)
{
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 13, 0)
	hrtimer_setup(timer, function, CLOCK_MONOTONIC, mode);
#else
	hrtimer_init(timer, CLOCK_MONOTONIC, mode);
	timer->function = function;
#endif
}

#endif
