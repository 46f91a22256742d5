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

#include "buffers.h"
#include "compat/realtime.h"
#include "filter.h"
#include "memory.h"
#include "probes.h"
#include "sampler.h"
#include "stacks.h"

/* All captures' samples together take at most one part in this many of even the slowest CPU. */
#define MAX_SHARE 4

/* Only its own CPU touches this, with interrupts masked. */
struct rs_sampler {
	struct hrtimer timer;
	struct rs_timebase clock;
	struct rs_capture *capture;
	u32 period_ns;
	u64 due; /* the timer's expiry on our clock, which is cheaper than ktime_get(); or 0 */
	bool is_enabled; /* the timer may be started */
	bool is_nohz_full;
};

static unsigned int user_count; /* of the captures that are sampling */
static int hotplug_state;

/* Without a pid filter, the collector is sampled too: its cost belongs in the profile. */
static bool is_sampled(const struct rs_capture *capture, const struct task_struct *task)
{
	return !is_idle_task(task) && (!rs_filter_is_on(capture) || rs_filter_has(capture, task));
}

static enum hrtimer_restart take_sample(struct hrtimer *timer)
{
	struct rs_sampler *sampler = container_of(timer, struct rs_sampler, timer);
	struct pt_regs *regs = get_irq_regs();
	u64 before, after, rest;

	if (!is_sampled(sampler->capture, current))
		return HRTIMER_NORESTART;

	before = rs_clock_read(&sampler->clock);
	if (regs)
		rs_stack_interrupted(sampler->capture, regs);
	after = max(rs_clock_read(&sampler->clock), before);
	rest = (MAX_SHARE * READ_ONCE(user_count) - 1) * (after - before);

	sampler->due += sampler->period_ns;
	if (likely(after + rest < sampler->due)) {
		hrtimer_add_expires_ns(timer, sampler->period_ns);
	} else {
		/* The next expiry is too soon or unknown. Skip periods until the rest is over. */
		hrtimer_forward(timer, ktime_get() + rest, sampler->period_ns);
		sampler->due = ktime_mono_to_any(hrtimer_get_expires(timer), TK_OFFS_BOOT);
	}
	return HRTIMER_RESTART;
}

/* Like the scheduler's own timers, this one may be started under a runqueue's lock. */
static noinline void start_timer(struct rs_sampler *sampler)
{
	sampler->due = 0;
	hrtimer_forward_now(&sampler->timer, sampler->period_ns);
	hrtimer_start_expires(&sampler->timer, HRTIMER_MODE_ABS_PINNED_HARD);
}

/* Starts or stops this CPU's timer, as suits the @task that runs from here on. */
static __always_inline void follow_task(struct rs_capture *capture, const struct task_struct *task)
{
	struct rs_sampler *sampler = this_cpu_ptr(capture->samplers);

	if (hrtimer_is_queued(&sampler->timer)) {
		/* Elsewhere, one last expiry is cheaper than stopping the timer at each switch. */
		if (sampler->is_nohz_full && !is_sampled(capture, task))
			hrtimer_try_to_cancel(&sampler->timer);
	} else if (is_sampled(capture, task) && sampler->is_enabled) {
		start_timer(sampler);
	}
}

static void probe_switch(void *capture, bool preempt, struct task_struct *prev,
			 struct task_struct *next, unsigned int prev_state)
{
	follow_task(capture, next);
}

#include "compat/sched.h"

static struct rs_probe probes[] = {
	RS_PROBE(RS_SWITCH, sched_switch, probe_switch),
	RS_OLDER_SCHED_PROBES(RS_SWITCH),
};

static void enable_this_cpu(void *data)
{
	struct rs_capture *capture = data;
	struct rs_sampler *sampler = this_cpu_ptr(capture->samplers);

	if (sampler->is_enabled)
		return;
	hrtimer_setup(&sampler->timer, take_sample, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_PINNED_HARD);
	hrtimer_set_expires(&sampler->timer, ktime_get());
	sampler->is_nohz_full = rs_cpu_is_nohz_full(smp_processor_id());
	sampler->is_enabled = true;
	follow_task(capture, current);
}

static void disable_this_cpu(void *data)
{
	struct rs_capture *capture = data;
	struct rs_sampler *sampler = this_cpu_ptr(capture->samplers);

	if (sampler->is_enabled)
		hrtimer_cancel(&sampler->timer);
	sampler->is_enabled = false;
}

static void call_for_each_capture(unsigned int cpu, smp_call_func_t function)
{
	struct rs_capture *capture;

	list_for_each_entry(capture, &rs_live_captures, live_link)
		if (capture->is_sampling)
			smp_call_function_single(cpu, function, capture, true);
}

static int cpu_arrived(unsigned int cpu)
{
	call_for_each_capture(cpu, enable_this_cpu);
	return 0;
}

static int cpu_leaving(unsigned int cpu)
{
	call_for_each_capture(cpu, disable_this_cpu);
	return 0;
}

/*
 * Hotplug would make its calls from a thread on each CPU, which a real-time task can starve. So
 * the CPUs that are online get an interrupt instead.
 */
static int enable(struct rs_capture *capture)
{
	if (!user_count)
		hotplug_state = cpuhp_setup_state_nocalls_cpuslocked(
			CPUHP_AP_ONLINE_DYN, "ringside:sampler", cpu_arrived, cpu_leaving);
	if (hotplug_state < 0)
		return hotplug_state;
	WRITE_ONCE(user_count, user_count + 1);
	capture->is_sampling = true;
	on_each_cpu(enable_this_cpu, capture, true);
	return 0;
}

int rs_sampler_start(struct rs_capture *capture, unsigned int frequency)
{
	unsigned int cpu;
	int err;

	if (!capture->samplers)
		capture->samplers = rs_pool_alloc_percpu(&capture->pool, struct rs_sampler);
	if (!capture->samplers)
		return -ENOMEM;
	for_each_possible_cpu(cpu) {
		per_cpu_ptr(capture->samplers, cpu)->capture = capture;
		per_cpu_ptr(capture->samplers, cpu)->period_ns = NSEC_PER_SEC / frequency;
	}
	err = rs_probes_attach_extra(capture, probes, ARRAY_SIZE(probes));
	if (err)
		return err;

	cpus_read_lock();
	err = enable(capture);
	cpus_read_unlock();
	if (err)
		rs_probes_detach_extra(capture, probes, ARRAY_SIZE(probes));
	return err;
}

void rs_sampler_stop(struct rs_capture *capture)
{
	if (!capture->is_sampling)
		return;
	cpus_read_lock();
	capture->is_sampling = false;
	on_each_cpu(disable_this_cpu, capture, true);
	WRITE_ONCE(user_count, user_count - 1);
	if (!user_count)
		cpuhp_remove_state_nocalls_cpuslocked(hotplug_state);
	cpus_read_unlock();
	rs_probes_detach_extra(capture, probes, ARRAY_SIZE(probes));
}
