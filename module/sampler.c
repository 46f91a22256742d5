// SPDX-License-Identifier: GPL-2.0-only
/*
 * A timer on each CPU, which takes the stack of whatever it interrupts.
 */
#include <linux/cpu.h>
#include <linux/hrtimer.h>
#include <asm/irq_regs.h>

#include "clock.h"
#include "compat/compat.h"
#include "filter.h"
#include "sampler.h"
#include "stacks.h"

/*
 * After a sample, a CPU is left alone for at least this many times as long as the sample
 * took. So sampling takes at most a quarter of even the slowest CPU.
 */
#define REST_FACTOR 3

struct sampler {
	struct hrtimer timer;
	struct rs_timebase clock;
	u64 due; /* the timer's expiry on our clock, which is cheaper than ktime_get(); or 0 */
};

static DEFINE_PER_CPU(struct sampler, samplers);
static u32 period_ns;
static int hotplug_state;

static enum hrtimer_restart take_sample(struct hrtimer *timer)
{
	struct sampler *sampler = container_of(timer, struct sampler, timer);
	const u64 before = rs_clock_read(&sampler->clock);
	struct pt_regs *regs = get_irq_regs();
	u64 after, rest;

	/* Without a pid filter, the collector is sampled too: its cost belongs in the profile. */
	if (regs && !is_idle_task(current) && (!rs_filter_is_on() || rs_filter_has(current)))
		rs_stack_interrupted(regs);
	after = max(rs_clock_read(&sampler->clock), before);
	rest = REST_FACTOR * (after - before);

	sampler->due += period_ns;
	if (likely(after + rest < sampler->due)) {
		hrtimer_add_expires_ns(timer, period_ns);
	} else {
		/* The next expiry is too soon or unknown. Skip periods until the rest is over. */
		hrtimer_forward(timer, ktime_get() + rest, period_ns);
		sampler->due = ktime_mono_to_any(hrtimer_get_expires(timer), TK_OFFS_BOOT);
	}
	return HRTIMER_RESTART;
}

static int start_timer(unsigned int cpu)
{
	struct sampler *sampler = per_cpu_ptr(&samplers, cpu);

	sampler->due = 0;
	hrtimer_setup(&sampler->timer, take_sample, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
	hrtimer_start(&sampler->timer, period_ns, HRTIMER_MODE_REL_PINNED_HARD);
	return 0;
}

static int stop_timer(unsigned int cpu)
{
	hrtimer_cancel(&per_cpu_ptr(&samplers, cpu)->timer);
	return 0;
}

int rs_sampler_start(unsigned int frequency)
{
	int state;

	period_ns = NSEC_PER_SEC / frequency;
	state = cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, "ringside:sampler", start_timer, stop_timer);
	if (state < 0)
		return state;
	hotplug_state = state;
	return 0;
}

void rs_sampler_stop(void)
{
	if (hotplug_state)
		cpuhp_remove_state(hotplug_state);
	hotplug_state = 0;
}
