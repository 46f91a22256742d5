// SPDX-License-Identifier: GPL-2.0-only
/* Trace events and messages whose values follow from their numbers. */
#include <linux/completion.h>
#include <linux/delay.h>
#include <linux/irq_work.h>

#include "gadget.h"

#define CREATE_TRACE_POINTS
#include "gadget_trace.h"

static char jobs[2];

noinline void gadget_send_frames(unsigned long count)
{
	for (int seq = 0; seq < count; seq++)
		trace_gadget_frame(seq, 10 * seq, seq % 2 ? "uart1" : "spi0", jobs);
}

static unsigned long interrupt_count;
static DECLARE_COMPLETION(has_sent);

static void send_in_interrupt(struct irq_work *work)
{
	gadget_send_frames(interrupt_count);
	complete(&has_sent);
}

void gadget_send_from_interrupt(unsigned long count)
{
	struct irq_work work = { .func = send_in_interrupt };

#ifdef IRQ_WORK_INIT_HARD
	work = IRQ_WORK_INIT_HARD(send_in_interrupt);
#endif
	interrupt_count = count;
	irq_work_queue(&work);
	wait_for_completion(&has_sent);
	irq_work_sync(&work);
}

/* Two jobs overlap without nesting. Of each @count, the last job is short of its bytes. */
void gadget_transfer(unsigned long count)
{
	for (int left = count; left > 0; left--) {
		trace_gadget_dma_start(&jobs[0], 100);
		trace_gadget_dma_start(&jobs[1], 200);
		usleep_range(1000, 1100);
		trace_gadget_dma_end(&jobs[0], 100);
		if (left == 1)
			usleep_range(8000, 8100);
		trace_gadget_dma_end(&jobs[1], left == 1 ? 64 : 200);
	}
}

/* A frame comes just before each message, and another just after. */
void gadget_log(unsigned long count)
{
	for (int seq = 0; seq < count; seq++) {
		trace_gadget_frame(seq, 0, "before", NULL);
		pr_info("gadget: message %d\twith \\ and \xc3\xa9\n", seq);
		trace_gadget_frame(seq, 0, "after", NULL);
	}
}
