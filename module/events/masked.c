// SPDX-License-Identifier: GPL-2.0-only
/*
 * Part of the group "timer": finds code that masks interrupts or preemption for long.
 *
 * A stock kernel does not tell when such code begins. But a timer's interrupt that it has held
 * up arrives just where it ends, and so does the switch to a real-time task. So the stack is
 * taken there, and only if something was late.
 */
#include <asm/irq_regs.h>

#include "../compat/scheduler.h"
#include "../compat/unwind.h"
#include "../memory.h"
#include "../probes.h"
#include "timer.h"

/* Room for the frames of an interrupt, which come first and are left out. */
#define EXTRA_FRAMES 18

struct rs_masking {
	/* Until this time, a timer had some other reason to be late than masked interrupts. */
	u64 excused_until;

	/* The last timer interrupt: when it came, the excuse before it, and whether it was reported. */
	u64 interrupt_at, masked_after;
	bool is_reported;

	pid_t running_tid;

	/* The best real-time task that was woken since the last switch. A waker holds the rq's lock. */
	u64 woken_at;
	pid_t woken_tid;
	int woken_prio;
	bool is_waiting; /* there is such a task, and the scheduler wants to run it */
	bool has_stack; /* of the code that it waits for */
};

static void record(struct rs_capture *capture, enum rs_type type, struct rs_masked fields,
		   const unsigned long *frames, unsigned int count)
{
	u64 addresses[RS_MAX_MASKED_FRAMES];

	count = min_t(unsigned int, count, RS_MAX_MASKED_FRAMES);
	for (unsigned int i = 0; i < count; i++)
		addresses[i] = frames[i];
	rs_mention_callers(capture, frames, count);
	rs_record_text(capture, type, &fields, addresses, count * sizeof(u64));
}

/* Records @fields with the stack of the code that the current interrupt has stopped. */
static noinline void record_interrupted(struct rs_capture *capture, enum rs_type type,
					struct rs_masked fields)
{
	unsigned long frames[EXTRA_FRAMES + RS_MAX_MASKED_FRAMES];
	struct pt_regs *regs = get_irq_regs();
	unsigned int count = 0;
	bool is_cut;

	if (regs && !user_mode(regs))
		count = rs_unwind_irq_regs(regs, frames, ARRAY_SIZE(frames), &is_cut);
	record(capture, type, fields, frames, count);
}

static void excuse_timers(struct rs_capture *capture)
{
	raw_cpu_ptr(capture->maskings)->excused_until = ktime_get_boot_fast_ns();
}

/* A timer can be set for a time that has passed. */
static void probe_start(struct rs_capture *capture, struct hrtimer *timer)
{
	/* Unlike rs_timer_due(), this is safe even while the timekeeper is being updated. */
	const ktime_t expires = hrtimer_get_expires(timer) - timer->base->offset;

	if (expires < (s64)ktime_get_mono_fast_ns()) {
		excuse_timers(capture);
		raw_cpu_ptr(capture->maskings)->interrupt_at = 0;
	}
}
RS_DEFINE_START_PROBES(probe_start)

static void probe_late_timer(struct rs_capture *capture, struct hrtimer *timer)
{
	struct rs_masking *state = this_cpu_ptr(capture->maskings);
	u64 since;

	/* An idle CPU is late because it is slow to wake, and its stack would tell nothing. */
	if (!rs_timer_is_exact(timer) || is_idle_task(current))
		return;
	since = rs_timer_due(capture, timer);
	/* One interrupt runs the timers clock by clock, so the latest of them need not be first. */
	if (since > state->interrupt_at) {
		state->interrupt_at = ktime_get_boot_fast_ns();
		state->masked_after = state->excused_until;
		state->is_reported = false;
	}
	since = max(since, state->masked_after);
	if (state->is_reported || state->interrupt_at < since + RS_MIN_MASKED_NS)
		return;
	state->is_reported = true;
	record_interrupted(capture, RS_IRQS_OFF,
			   (struct rs_masked){ .since = since, .is_over = true });
}
RS_DEFINE_EXPIRY_PROBES(probe_late_timer)

/* A timer that has waited for a handler, or for another timer, is not the interrupted code's doing. */
static void probe_timer_exit(void *capture, struct hrtimer *timer)
{
	if (hardirq_count())
		excuse_timers(capture);
}

static void probe_handler_exit(void *capture, int irq, struct irqaction *action, int result)
{
	excuse_timers(capture);
}

static void probe_vector_exit(void *capture, int vector)
{
	excuse_timers(capture);
}

/* Gives up on a woken task if the scheduler is not trying to run it. Returns whether it still is. */
static bool check_woken_task(struct rs_capture *capture, struct rs_masking *state)
{
	/* Pairs with the release in probe_wakeup(). */
	if (!smp_load_acquire(&state->is_waiting))
		return false;
	if (need_resched())
		return true;
	WRITE_ONCE(state->is_waiting, false);
	if (state->woken_prio < current->prio && rs_capture_has(capture, RS_THROTTLED))
		rs_record(capture, RS_THROTTLED, &(struct rs_throttled){ .tid = state->woken_tid });
	return false;
}

static bool has_waited_long(const struct rs_masking *state)
{
	return state->woken_prio < current->prio && !is_idle_task(current) &&
	       ktime_get_boot_fast_ns() >= state->woken_at + RS_MIN_MASKED_NS;
}

/* This may run on another CPU than the task's, but holds the lock of the task's run queue. */
static void probe_wakeup(void *data, struct task_struct *task)
{
	struct rs_capture *capture = data;
	struct rs_masking *state = per_cpu_ptr(capture->maskings, task_cpu(task));

	/* A task that is still on its CPU has nothing to wait for. */
	if (!rs_is_realtime(task) || task == current || task->pid == state->running_tid)
		return;
	if (state->is_waiting && state->woken_prio <= task->prio)
		return;
	if (!state->is_waiting) {
		state->woken_at = ktime_get_boot_fast_ns();
		state->has_stack = false;
	}
	state->woken_tid = task->pid;
	state->woken_prio = task->prio;
	/* Publishes the three. Pairs with the acquire in check_woken_task(). */
	smp_store_release(&state->is_waiting, true);
	if (task_cpu(task) == raw_smp_processor_id())
		check_woken_task(capture, state);
}

/* Where the kernel cannot be preempted, the switch comes only after the culprit has returned. */
static void probe_tick(struct rs_capture *capture, struct hrtimer *timer)
{
	struct rs_masking *state = this_cpu_ptr(capture->maskings);

	if (!hardirq_count() || !check_woken_task(capture, state))
		return;
	if (state->has_stack || !has_waited_long(state))
		return;
	state->has_stack = true;
	record_interrupted(capture, RS_PREEMPT_OFF, (struct rs_masked){ .since = state->woken_at });
}
RS_DEFINE_EXPIRY_PROBES(probe_tick)

static noinline void record_late_switch(struct rs_capture *capture, const struct rs_masking *state,
					bool preempt)
{
	unsigned long frames[RS_MAX_MASKED_FRAMES];
	unsigned int count = 0;

	if (!state->has_stack || (preempt && preempt_model_preemptible()))
		count = rs_unwind_here(frames, ARRAY_SIZE(frames), false);
	record(capture, RS_PREEMPT_OFF,
	       (struct rs_masked){ .since = state->woken_at, .is_over = true }, frames, count);
}

static void probe_switch(void *data, bool preempt, struct task_struct *prev,
			 struct task_struct *next, unsigned int prev_state)
{
	struct rs_capture *capture = data;
	struct rs_masking *state = this_cpu_ptr(capture->maskings);

	if (state->is_waiting && next->prio < prev->prio && has_waited_long(state))
		record_late_switch(capture, state, preempt);
	state->running_tid = next->pid;
	state->is_waiting = false;
}

#include "../compat/sched.h"

static int prepare(struct rs_capture *capture)
{
	const struct rs_masking fresh = { .excused_until = ktime_get_boot_fast_ns() };
	unsigned int cpu;

	capture->maskings = rs_pool_alloc_percpu(&capture->pool, struct rs_masking);
	if (!capture->maskings)
		return -ENOMEM;
	for_each_possible_cpu(cpu)
		*per_cpu_ptr(capture->maskings, cpu) = fresh;
	return 0;
}

/* A probe that ends a state attaches before the one that begins it. */
static struct rs_probe probes[] = {
	RS_PROBE(RS_IRQS_OFF, hrtimer_expire_exit, probe_timer_exit),
	RS_PROBE(RS_IRQS_OFF, irq_handler_exit, probe_handler_exit),
	RS_PROBE(RS_IRQS_OFF, call_function_exit, probe_vector_exit),
	RS_PROBE(RS_IRQS_OFF, call_function_single_exit, probe_vector_exit),
	RS_PROBE(RS_IRQS_OFF, irq_work_exit, probe_vector_exit),
	RS_HRTIMER_PROBES(RS_IRQS_OFF, hrtimer_start, probe_start),
	RS_HRTIMER_PROBES(RS_IRQS_OFF, hrtimer_expire_entry, probe_late_timer),
	RS_PROBE(RS_PREEMPT_OFF, sched_switch, probe_switch),
	RS_OLDER_SCHED_PROBES(RS_PREEMPT_OFF),
	RS_HRTIMER_PROBES(RS_PREEMPT_OFF, hrtimer_expire_entry, probe_tick),
	RS_PROBE(RS_PREEMPT_OFF, sched_wakeup, probe_wakeup),
};

const struct rs_group rs_masked_group = {
	.probes = probes,
	.count = ARRAY_SIZE(probes),
	.prepare = prepare,
};
