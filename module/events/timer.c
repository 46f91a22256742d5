// SPDX-License-Identifier: GPL-2.0-only
/* Part of the group "timer": the functions that timers and tasklets run, and raised softirqs. */
#include <linux/interrupt.h>

#include "../memory.h"
#include "../probes.h"
#include "timer.h"

/* What one CPU has seen of the wall clock. */
struct rs_wall_clock {
	ktime_t offset; /* from CLOCK_MONOTONIC */
	u64 set_at; /* when that was found to have changed */
};

/* A suspend changes the offset too. */
static u64 when_clock_was_set(struct rs_capture *capture)
{
	struct rs_wall_clock *seen = this_cpu_ptr(capture->wall_clocks);
	const ktime_t offset = ktime_mono_to_real(0);

	if (seen->offset != offset) {
		seen->offset = offset;
		seen->set_at = ktime_get_boot_fast_ns();
	}
	return seen->set_at;
}

u64 rs_timer_due(struct rs_capture *capture, const struct hrtimer *timer)
{
	const ktime_t offset = timer->base->offset;
	const s64 due = ktime_mono_to_any(hrtimer_get_expires(timer) - offset, TK_OFFS_BOOT);

	if (!offset)
		return max_t(s64, due, 1);
	/* If the clock has jumped over its time, a timer is not late by the length of the jump. */
	return max_t(s64, due, when_clock_was_set(capture) + 1);
}

bool rs_timer_is_exact(const struct hrtimer *timer)
{
	/* After a storm of timers, the kernel puts the next interrupt off on purpose. */
	return hardirq_count() && hrtimer_resolution == 1 && !timer->base->cpu_base->hang_detected;
}

/* On PREEMPT_RT a softirq can be preempted, so what it runs belongs to its task. */
static u32 callback_context(void)
{
	if (IS_ENABLED(CONFIG_PREEMPT_RT))
		return rs_irq_context() & RS_IN_HARDIRQ;
	return rs_irq_context();
}

static __always_inline void record_call(struct rs_capture *capture, enum rs_type type,
					unsigned long function)
{
	rs_mention_function(capture, function);
	rs_record_inline(capture, type,
			 &(struct rs_callback){ .function = function,
						.irq_context = callback_context() });
}

static __always_inline void record_return(struct rs_capture *capture, enum rs_type type)
{
	rs_record_inline(capture, type,
			 &(struct rs_callback_end){ .irq_context = callback_context() });
}

static void probe_hrtimer_entry(struct rs_capture *capture, struct hrtimer *timer)
{
	const struct rs_callback fields = {
		.function = rs_hrtimer_function(timer),
		.due = rs_timer_due(capture, timer),
		.irq_context = callback_context(),
		.is_inexact = !rs_timer_is_exact(timer),
	};

	rs_mention_function(capture, fields.function);
	rs_record_inline(capture, RS_HRTIMER_ENTRY, &fields);
}
RS_DEFINE_EXPIRY_PROBES(probe_hrtimer_entry)

/* By the time of each exit, the timer or the tasklet may have been freed. */
static void probe_hrtimer_exit(void *capture, struct hrtimer *timer)
{
	record_return(capture, RS_HRTIMER_EXIT);
}

static void probe_wheel_entry(void *capture, struct timer_list *timer, unsigned long now)
{
	record_call(capture, RS_WHEEL_ENTRY, (unsigned long)timer->function);
}

static void probe_wheel_exit(void *capture, struct timer_list *timer)
{
	record_return(capture, RS_WHEEL_EXIT);
}

static void probe_tasklet_entry(void *capture, struct tasklet_struct *tasklet, void *function)
{
	record_call(capture, RS_TASKLET_ENTRY, (unsigned long)function);
}

static void probe_tasklet_exit(void *capture, struct tasklet_struct *tasklet, void *function)
{
	record_return(capture, RS_TASKLET_EXIT);
}

static void probe_raise(void *capture, unsigned int vector)
{
	rs_record_inline(capture, RS_SOFTIRQ_RAISE, &(struct rs_irq){ .number = vector });
}

static int prepare(struct rs_capture *capture)
{
	const struct rs_wall_clock now = { .offset = ktime_mono_to_real(0) };
	unsigned int cpu;

	capture->wall_clocks = rs_pool_alloc_percpu(&capture->pool, struct rs_wall_clock);
	if (!capture->wall_clocks)
		return -ENOMEM;
	for_each_possible_cpu(cpu)
		*per_cpu_ptr(capture->wall_clocks, cpu) = now;
	return 0;
}

static struct rs_probe probes[] = {
	RS_HRTIMER_PROBES(RS_HRTIMER_ENTRY, hrtimer_expire_entry, probe_hrtimer_entry),
	RS_PROBE(RS_HRTIMER_EXIT, hrtimer_expire_exit, probe_hrtimer_exit),
	RS_PROBE(RS_WHEEL_ENTRY, timer_expire_entry, probe_wheel_entry),
	RS_PROBE(RS_WHEEL_EXIT, timer_expire_exit, probe_wheel_exit),
	RS_PROBE(RS_TASKLET_ENTRY, tasklet_entry, probe_tasklet_entry),
	RS_PROBE(RS_TASKLET_EXIT, tasklet_exit, probe_tasklet_exit),
	RS_PROBE(RS_SOFTIRQ_RAISE, softirq_raise, probe_raise),
};

const struct rs_group rs_timer_group = {
	.probes = probes,
	.count = ARRAY_SIZE(probes),
	.prepare = prepare,
};
