// SPDX-License-Identifier: GPL-2.0-only
/*
 * A timer on each CPU, which takes the stack of whatever it interrupts.
 */
#include <linux/cpu.h>
#include <linux/hrtimer.h>
#include <asm/irq_regs.h>

#include "compat/compat.h"
#include "filter.h"
#include "sampler.h"
#include "stacks.h"

/* However slow the board, it has this many times as long for its own work. */
#define REST_FACTOR 3

static DEFINE_PER_CPU(struct hrtimer, timers);
static u32 period_ns;
static int hotplug_state;

static enum hrtimer_restart take_sample(struct hrtimer *timer)
{
	struct pt_regs *regs = get_irq_regs();
	const ktime_t before = ktime_get();
	ktime_t after = before;

	/* Unless pids are chosen, the collector is a part of the whole picture. */
	if (regs && !is_idle_task(current) && (!rs_filter_is_on() || rs_filter_has(current))) {
		rs_stack_interrupted(regs);
		after = ktime_get();
	}
	hrtimer_forward(timer, after + REST_FACTOR * (after - before), period_ns);
	return HRTIMER_RESTART;
}

static int start_timer(unsigned int cpu)
{
	struct hrtimer *timer = per_cpu_ptr(&timers, cpu);

	hrtimer_setup(timer, take_sample, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
	hrtimer_start(timer, period_ns, HRTIMER_MODE_REL_PINNED_HARD);
	return 0;
}

static int stop_timer(unsigned int cpu)
{
	hrtimer_cancel(per_cpu_ptr(&timers, cpu));
	return 0;
}

int rs_sampler_start(unsigned int frequency)
{
	int state;

	period_ns = NSEC_PER_SEC / frequency;
	state = cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, "ringside:sampler", start_timer, stop_timer);
	hotplug_state = max(state, 0);
	return min(state, 0);
}

void rs_sampler_stop(void)
{
	if (hotplug_state)
		cpuhp_remove_state(hotplug_state);
	hotplug_state = 0;
}
