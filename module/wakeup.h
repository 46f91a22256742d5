/* SPDX-License-Identifier: GPL-2.0-only */
/* Wakes whoever polls /dev/ringside, without needing a thread to run on the waking CPU. */
#ifndef RS_WAKEUP_H
#define RS_WAKEUP_H

#include <linux/irq_work.h>
#include <linux/wait.h>

/* Woken whenever the result of polling /dev/ringside may have changed. */
extern wait_queue_head_t rs_readers;

/* Sets up @work to wake rs_readers. It may be queued between the two calls below. */
void rs_wakeup_init(struct irq_work *work);

/* Returns 0 or -ENOMEM. */
int rs_wakeup_start(void);

/* Waits for the wakeups that are under way. Call irq_work_sync() on each irq_work first. */
void rs_wakeup_stop(void);

#endif
