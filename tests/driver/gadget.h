/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A driver with planted faults, for the system tests. Writing "NAME NUMBER" to /dev/gadget runs the
 * command of that name, and returns once it is over.
 */
#ifndef GADGET_H
#define GADGET_H

#include <linux/kernel.h>

/* In memory.c. */
void gadget_leak(unsigned long count);
void gadget_free_leaks(void);
void gadget_call_other_twin(unsigned long count);

/* In scheduling.c. Each takes milliseconds. */
void gadget_wake_early(unsigned long wait);
void gadget_preempt_softirq(unsigned long length);
void gadget_hold_spinlock(unsigned long length);

#endif
