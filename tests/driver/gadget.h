/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A driver with planted faults, for the system tests. Writing "NAME NUMBER" to /dev/gadget runs the
 * command of that name, and returns once it is over.
 */
#ifndef GADGET_H
#define GADGET_H

#include <linux/kernel.h>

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
void gadget_call_other_twin(unsigned long count);

/* In scheduling.c. Each takes milliseconds. */
void gadget_wake_early(unsigned long wait);
void gadget_preempt_softirq(unsigned long length);
void gadget_hold_spinlock(unsigned long length);

#endif
