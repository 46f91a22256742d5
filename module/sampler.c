// SPDX-License-Identifier: GPL-2.0-only
/*
 * A timer on each CPU, which takes the stack of whatever it interrupts.
 *
 * It runs only where there is something to sample: a switch to such a task starts it, and it
 * stops when it finds another. Its expiries stay a whole number of periods apart, so it takes
 * the same samples as a timer that never stops, however briefly a task runs.
 */
#include <linux/cpu.h>
#include <linux/hrtimer.h>
#include <asm/irq_regs.h>

#include "clock.h"
#include "compat/realtime.h"
#include "filter.h"
#include "memory.h"
#include "probes.h"
#include "sampler.h"
#include "stacks.h"

/*
 * After a sample, a CPU is left alone for at least this many times as long as the sample
 * took. So sampling takes at most a quarter of even the slowest CPU.
 */
#define REST_FACTOR 3

/* Only its own CPU touches this, with interrupts masked. */
struct sampler {
	struct hrtimer timer;
	struct rs_timebase clock;
	u64 due; /* the timer's expiry on our clock, which is cheaper than ktime_get(); or 0 */
	bool is_enabled; /* the timer may be started */
	bool is_nohz_full;
};

static struct sampler __percpu *samplers;
static u32 period_ns;
static int hotplug_state;

/* Without a pid filter, the collector is sampled too: its cost belongs in the profile. */
static bool is_sampled(const struct task_struct *task)
{
	return !is_idle_task(task) && (!rs_filter_is_on() || rs_filter_has(task));
}

static enum hrtimer_restart take_sample(struct hrtimer *timer)
{
	struct sampler *sampler = container_of(timer, struct sampler, timer);
	struct pt_regs *regs = get_irq_regs();
	u64 before, after, rest;

	if (!is_sampled(current))
		return HRTIMER_NORESTART;

	before = rs_clock_read(&sampler->clock);
	if (regs)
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

/* Like the scheduler's own timers, this one may be started under a runqueue's lock. */
static noinline void start_timer(struct sampler *sampler)
{
	sampler->due = 0;
	hrtimer_forward_now(&sampler->timer, period_ns);
	hrtimer_start_expires(&sampler->timer, HRTIMER_MODE_ABS_PINNED_HARD);
}

/* Starts or stops this CPU's timer, as suits the @task that runs from here on. */
static __always_inline void follow_task(const struct task_struct *task)
{
	struct sampler *sampler = this_cpu_ptr(samplers);

	if (hrtimer_is_queued(&sampler->timer)) {
		/* Elsewhere, one last expiry is cheaper than stopping the timer at each switch. */
		if (sampler->is_nohz_full && !is_sampled(task))
			hrtimer_try_to_cancel(&sampler->timer);
	} else if (is_sampled(task) && sampler->is_enabled) {
		start_timer(sampler);
	}
}

static void probe_switch(void *data, bool preempt, struct task_struct *prev,
			 struct task_struct *next, unsigned int prev_state)
{
	follow_task(next);
}

#include "compat/sched.h"

static struct rs_probe probes[] = {
	RS_PROBE(RS_SWITCH, sched_switch, probe_switch),
	RS_OLDER_SCHED_PROBES(RS_SWITCH),
};

static void enable_this_cpu(void *unused)
{
	struct sampler *sampler = this_cpu_ptr(samplers);

	if (sampler->is_enabled)
		return;
	hrtimer_setup(&sampler->timer, take_sample, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_PINNED_HARD);
	hrtimer_set_expires(&sampler->timer, ktime_get());
	sampler->is_nohz_full = rs_cpu_is_nohz_full(smp_processor_id());
	sampler->is_enabled = true;
	follow_task(current);
}

static void disable_this_cpu(void *unused)
{
	struct sampler *sampler = this_cpu_ptr(samplers);

	if (sampler->is_enabled)
		hrtimer_cancel(&sampler->timer);
	sampler->is_enabled = false;
}

static int cpu_arrived(unsigned int cpu)
{
	return smp_call_function_single(cpu, enable_this_cpu, NULL, true);
}

static int cpu_leaving(unsigned int cpu)
{
	return smp_call_function_single(cpu, disable_this_cpu, NULL, true);
}

int rs_sampler_start(unsigned int frequency)
{
	int state, err;

	if (!samplers)
		samplers = rs_memory_alloc_percpu(struct sampler);
	if (!samplers)
		return -ENOMEM;
	period_ns = NSEC_PER_SEC / frequency;
	err = rs_probes_attach_extra(probes, ARRAY_SIZE(probes));
	if (err)
		return err;

	/*
	 * Hotplug would make these calls from a thread on each CPU, which a real-time task can
	 * starve. So the CPUs that are online get an interrupt instead.
	 */
	cpus_read_lock();
	state = cpuhp_setup_state_nocalls_cpuslocked(CPUHP_AP_ONLINE_DYN, "ringside:sampler",
						     cpu_arrived, cpu_leaving);
	if (state >= 0)
		on_each_cpu(enable_this_cpu, NULL, true);
	cpus_read_unlock();
	if (state < 0) {
		rs_probes_detach_extra(probes, ARRAY_SIZE(probes));
		return state;
	}
	hotplug_state = state;
	return 0;
}

void rs_sampler_stop(void)
{
	if (!hotplug_state)
		return;
	cpus_read_lock();
	cpuhp_remove_state_nocalls_cpuslocked(hotplug_state);
	on_each_cpu(disable_this_cpu, NULL, true);
	cpus_read_unlock();
	hotplug_state = 0;
	rs_probes_detach_extra(probes, ARRAY_SIZE(probes));
}
