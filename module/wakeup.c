// SPDX-License-Identifier: GPL-2.0-only
/*
 * A probe may hold a runqueue's lock, so it wakes the reader through an irq_work.
 *
 * On PREEMPT_RT an ordinary irq_work runs in a thread of its own CPU, which a real-time task
 * can starve for ever. A hard one runs in the interrupt, but may not take a waitqueue's lock.
 * So there a hard one hands over to an unbound workqueue, whose threads keep off isolated CPUs.
 */
#include <linux/workqueue.h>

#include "compat/realtime.h"
#include "wakeup.h"

DECLARE_WAIT_QUEUE_HEAD(rs_readers);

static struct workqueue_struct *workqueue;

static void wake_from_thread(struct work_struct *work)
{
	wake_up_interruptible(&rs_readers);
}

static DECLARE_WORK(wakeup, wake_from_thread);

static void hand_over(struct irq_work *work)
{
	queue_work(workqueue, &wakeup);
}

static void wake_from_interrupt(struct irq_work *work)
{
	wake_up_interruptible(&rs_readers);
}

void rs_wakeup_init(struct irq_work *work)
{
	if (IS_ENABLED(CONFIG_PREEMPT_RT))
		*work = IRQ_WORK_INIT_HARD(hand_over);
	else
		init_irq_work(work, wake_from_interrupt);
}

int rs_wakeup_start(void)
{
	if (!IS_ENABLED(CONFIG_PREEMPT_RT))
		return 0;
	workqueue = alloc_workqueue("ringside_wakeup", WQ_UNBOUND | WQ_HIGHPRI, 1);
	if (!workqueue)
		return -ENOMEM;
	return 0;
}

void rs_wakeup_stop(void)
{
	if (IS_ENABLED(CONFIG_PREEMPT_RT))
		destroy_workqueue(workqueue);
}
