// SPDX-License-Identifier: GPL-2.0-only
/* What a bad driver does to the rest of the system, for `ringside explain` to find. */
#include <linux/completion.h>
#include <linux/delay.h>
#include <linux/gfp.h>
#include <linux/interrupt.h>
#include <linux/irq.h>
#include <linux/netdevice.h>
#include <linux/tracepoint.h>
#include <linux/workqueue.h>
#include <net/net_namespace.h>

#include "gadget.h"

/* Even on the checking kernel, the write that starts a stall has returned by then. */
#define LEAD_US 1000
#define STORM_PERIOD_US 1200 /* leaves the checking kernel time to handle each interrupt */
#define STORM_LENGTH_US 1000

static unsigned long length_ms;
static DECLARE_COMPLETION(is_done);

/* It is inlined, so that its caller is the innermost function that does more than read a clock. */
static __always_inline void spin_for_us(unsigned long us)
{
	const u64 end = ktime_get_ns() + (u64)us * NSEC_PER_USEC;

	while (ktime_get_ns() < end)
		for (volatile int i = 0; i < 200; i++)
			;
}

void gadget_mask_interrupts(unsigned long length)
{
	local_irq_disable();
	spin_for_us(length * USEC_PER_MSEC);
	local_irq_enable();
	WRITE_ONCE(length_ms, 0); /* keeps the interrupt from coming only after the return */
}

void gadget_hold_raw_lock(unsigned long length)
{
	static DEFINE_RAW_SPINLOCK(lock);
	unsigned long flags;

	raw_spin_lock_irqsave(&lock, flags);
	spin_for_us(length * USEC_PER_MSEC);
	raw_spin_unlock_irqrestore(&lock, flags);
	WRITE_ONCE(length_ms, 0);
}

void gadget_disable_preemption(unsigned long length)
{
	preempt_disable();
	spin_for_us(length * USEC_PER_MSEC);
	preempt_enable();
	WRITE_ONCE(length_ms, 0);
}

static void gadget_tasklet(struct tasklet_struct *tasklet)
{
	spin_for_us(length_ms * USEC_PER_MSEC);
}

void gadget_run_tasklet(unsigned long length)
{
	static DECLARE_TASKLET(tasklet, gadget_tasklet);

	length_ms = length;
	local_bh_disable();
	tasklet_schedule(&tasklet);
	local_bh_enable();
	tasklet_kill(&tasklet);
}

static struct hrtimer timer;
static unsigned long storm_left;

static void start_timer(enum hrtimer_restart (*function)(struct hrtimer *), unsigned long us)
{
	if (timer.base)
		hrtimer_cancel(&timer);
	gadget_setup_timer(&timer, function, HRTIMER_MODE_REL_PINNED_HARD);
	hrtimer_start(&timer, ns_to_ktime((u64)us * NSEC_PER_USEC), HRTIMER_MODE_REL_PINNED_HARD);
}

static enum hrtimer_restart gadget_storm(struct hrtimer *self)
{
	spin_for_us(STORM_LENGTH_US);
	hrtimer_add_expires_ns(self, STORM_PERIOD_US * NSEC_PER_USEC);
	return --storm_left ? HRTIMER_RESTART : HRTIMER_NORESTART;
}

void gadget_start_storm(unsigned long length)
{
	storm_left = length * USEC_PER_MSEC / STORM_LENGTH_US;
	start_timer(gadget_storm, LEAD_US);
}

/* The device's interrupt has no wire, so a timer raises it. */
static int irq;
static irq_handler_t irq_handler;

static enum hrtimer_restart raise_interrupt(struct hrtimer *self)
{
	generic_handle_irq(irq);
	return HRTIMER_NORESTART;
}

static void interrupt_after(unsigned long us, irq_handler_t handler, irq_handler_t thread,
			    unsigned long flags)
{
	if (!irq) {
		/* With an owner, the handler would keep this module from being removed. */
		irq = __irq_alloc_descs(-1, 64, 1, 0, NULL, NULL);
		BUG_ON(irq < 0);
		irq_set_chip_and_handler(irq, &dummy_irq_chip, handle_simple_irq);
		irq_clear_status_flags(irq, IRQ_NOREQUEST);
	}
	if (irq_handler)
		free_irq(irq, NULL);
	irq_handler = handler;
	BUG_ON(request_threaded_irq(irq, handler, thread, flags, "gadget", NULL));
	start_timer(raise_interrupt, us);
}

static irqreturn_t handle_slowly(int number, void *device)
{
	spin_for_us(length_ms * USEC_PER_MSEC);
	return IRQ_HANDLED;
}

void gadget_start_slow_handler(unsigned long length)
{
	length_ms = length;
	interrupt_after(LEAD_US, handle_slowly, NULL, IRQF_NO_THREAD);
}

static irqreturn_t wake_thread(int number, void *device)
{
	return IRQ_WAKE_THREAD;
}

static irqreturn_t finish_transfer(int number, void *device)
{
	complete(&is_done);
	return IRQ_HANDLED;
}

void gadget_start_transfer(unsigned long length)
{
	interrupt_after(length * USEC_PER_MSEC, wake_thread, finish_transfer, IRQF_NO_THREAD);
}

void gadget_await(unsigned long unused)
{
	wait_for_completion(&is_done);
}

static irqreturn_t receive_packet(int number, void *device)
{
	struct sk_buff *packet = alloc_skb(ETH_ZLEN, GFP_ATOMIC);

	skb_put_zero(packet, ETH_ZLEN);
	skb_reset_mac_header(packet);
	skb_pull(packet, ETH_HLEN);
	packet->dev = init_net.loopback_dev;
	packet->protocol = htons(ETH_P_802_EX1);
	netif_rx(packet);
	return IRQ_HANDLED;
}

void gadget_start_receiving(unsigned long delay)
{
	interrupt_after(delay * USEC_PER_MSEC, receive_packet, NULL, 0);
}

static void gadget_work(struct work_struct *work)
{
	gadget_work_for(length_ms);
	complete(&is_done);
}

static DECLARE_DELAYED_WORK(work, gadget_work);

void gadget_queue_work(unsigned long length)
{
	length_ms = length;
	queue_delayed_work(system_highpri_wq, &work, 0);
}

void gadget_delay_work(unsigned long delay)
{
	length_ms = 0;
	queue_delayed_work(system_highpri_wq, &work, msecs_to_jiffies(delay));
}

/* Reclaims for 20 ms, though no memory is short. try_to_free_pages() is at @address. */
void gadget_reclaim(unsigned long address)
{
	unsigned long (*reclaim)(struct zonelist *, int, gfp_t, nodemask_t *) = (void *)address;
	const u64 end = ktime_get_ns() + 20 * NSEC_PER_MSEC;

	while (ktime_get_ns() < end)
		reclaim(node_zonelist(numa_node_id(), GFP_KERNEL), 0, GFP_KERNEL, NULL);
}

static unsigned long idle_ms;
static bool has_idle_probe;

static void linger_in_idle(void *data, unsigned int state, unsigned int cpu)
{
	if (!cpu && state != UINT_MAX)
		spin_for_us(xchg(&idle_ms, 0) * USEC_PER_MSEC);
}

static void set_idle_probe(struct tracepoint *site, void *is_on)
{
	if (strcmp(site->name, "cpu_idle"))
		return;
	if (is_on)
		tracepoint_probe_register(site, linger_in_idle, NULL);
	else
		tracepoint_probe_unregister(site, linger_in_idle, NULL);
}

/* The next time that CPU 0 goes idle, it takes no interrupt for @length. First give it a 0. */
void gadget_deepen_idle(unsigned long length)
{
	if (!length)
		for_each_kernel_tracepoint(set_idle_probe, &idle_ms);
	WRITE_ONCE(idle_ms, length);
	has_idle_probe = true;
}

void gadget_end_stalls(void)
{
	if (timer.base)
		hrtimer_cancel(&timer);
	cancel_delayed_work_sync(&work);
	if (irq_handler)
		free_irq(irq, NULL);
	if (irq)
		irq_free_desc(irq);
	if (has_idle_probe)
		for_each_kernel_tracepoint(set_idle_probe, NULL);
	tracepoint_synchronize_unregister();
}
