// SPDX-License-Identifier: MIT
/* Follows each thread's states and priority, and finds the waits that are delays. */
#include "explain/past.h"
#include "model/priority.h"
#include "reader/fields.h"
#include "trace.numbers.h"

/* The priority of the threads that stop a CPU for the scheduler, which wait for work as RT 99. */
#define STOPPER_PRIO 0

static void set_prio(struct past_thread *thread, int prio)
{
	/* Only sched_pi_setprio makes the two differ, or agree again. */
	if (thread->prio == thread->own_prio || prio > thread->own_prio)
		thread->own_prio = (int16_t)prio;
	thread->prio = (int16_t)prio;
}

static void begin_wait(struct past_thread *thread, enum delay_kind kind, uint64_t start)
{
	thread->wait_kind = kind;
	thread->wait_start = start;
	thread->sleep_kind = DELAY_NONE;
}

static void end_wait(struct past *past, struct past_thread *thread, uint64_t time, uint16_t cpu)
{
	if (thread->wait_kind)
		past->on_wait(past->context, thread, time, cpu);
	begin_wait(thread, DELAY_NONE, 0);
}

static enum span_kind state_after_switch(const struct past *past, const struct past_thread *prev,
					 const struct item *item)
{
	switch (prev->thread->state) {
	case STATE_RUNNABLE:
		break;
	case STATE_UNINTERRUPTIBLE:
		return SPAN_UNINTERRUPTIBLE;
	case STATE_SLEEPING:
	case STATE_ON_FUTEX:
		return SPAN_SLEEPING;
	default:
		return SPAN_UNKNOWN;
	}
	/* The scheduler passes over a runnable thread like this only if that may not run. */
	if (prev->is_throttled || !item->target_tid)
		return SPAN_THROTTLED;
	if (past_has(past, RS_PRIORITY) && prio_outranks(prev->prio, item->prio))
		return SPAN_THROTTLED;
	return SPAN_RUNNABLE;
}

static void leave_cpu(struct past *past, struct past_thread *prev, const struct item *item)
{
	const enum span_kind kind = state_after_switch(past, prev, item);

	past_enter_state(past, prev, item->time, kind, item->cpu);
	prev->is_throttled = false;
	prev->running.completion.disk = NULL;
	if (kind == SPAN_RUNNABLE || kind == SPAN_THROTTLED)
		begin_wait(prev, DELAY_PREEMPTED, item->time);
}

/* Returns whether a CPU has sat idle, with a thread to run, until a refill let it run that. */
static bool has_idled_until_refill(const struct past *past, const struct item *item, uint64_t since)
{
	const struct past_cpu *cpu = &past->cpus[item->cpu];

	return cpu->current == &cpu->idle &&
	       item->time - past->last_refill < past->last_refill - since;
}

static void enter_cpu(struct past *past, struct past_thread *next, const struct item *item)
{
	struct span *last = history_last(&next->history);

	/* Without sched_migrate_task, this is the first that is known of its CPU. */
	if (span_waits_for_cpu(last))
		last->cpu = item->cpu;
	if (span_waits_for_cpu(last) && past->last_refill > last->start) {
		if (has_idled_until_refill(past, item, last->start))
			last->kind = SPAN_THROTTLED;
		past_enter_state(past, next, past->last_refill, SPAN_RUNNABLE, item->cpu);
	}
	set_prio(next, item->prio);
	past_enter_state(past, next, item->time, SPAN_RUNNING, item->cpu);
	next->running_since = item->time;
	end_wait(past, next, item->time, item->cpu);
}

void past_take_switch(struct past *past, const struct item *item, struct thread *prev)
{
	struct thread *next = past->timeline->cpus[item->cpu].running;
	struct past_cpu *cpu = &past->cpus[item->cpu];

	if (prev && prev->tid && prev != next)
		leave_cpu(past, past_of(prev), item);
	if (next->tid)
		enter_cpu(past, past_of(next), item);
	cpu->current = next->tid ? past_of(next) : &cpu->idle;
	cpu->last_handler.name = NULL;
	past->has_switches = true;
	past_update_cpu(past, item->cpu, item->time);
}

/* The timeline has found that a waking came just before what seemed to be a sleep. */
void past_take_state(struct past *past, struct thread *thread)
{
	struct past_thread *state;
	struct span *last;

	if (thread->state != STATE_RUNNABLE)
		return;
	state = past_of(thread);
	last = history_last(&state->history);
	if (!span_is_asleep(last) || last->waker)
		return;
	last->kind = SPAN_RUNNABLE;
	begin_wait(state, DELAY_LATE, last->start);
}

static bool is_irq_thread(const struct past_thread *thread)
{
	return text_starts_with(text_of(thread->thread->name), "irq/");
}

/* Returns what has set off @waker in the first place. */
static enum waker_kind first_cause(const struct context *waker)
{
	for (; waker->requester; waker = waker->requester)
		if (waker->is_network)
			return WAKER_SOFTIRQ;
	if (waker->kind == WAKER_THREAD && is_irq_thread(waker->thread))
		return WAKER_IRQ;
	if (waker->kind == WAKER_SOFTIRQ && !waker->is_network)
		return WAKER_UNKNOWN;
	return waker->kind;
}

/* Returns whether a real-time thread has slept since @start for a lesser one that lacked a CPU. */
static bool is_inversion(const struct past_thread *thread, const struct context *waker,
			 uint64_t start)
{
	const struct past_thread *other = waker->thread;

	return waker->kind == WAKER_THREAD && thread->prio != STOPPER_PRIO &&
	       prio_outranks(thread->own_prio, other->own_prio) && other->woken_at <= start &&
	       other->running_since >= start;
}

static enum delay_kind kind_of_sleep(const struct past_thread *thread, const struct span *sleep)
{
	const enum waker_kind cause = first_cause(sleep->waker);

	/* A driver's msleep() is uninterruptible, whether its own thread calls it or a program does. */
	if (sleep->kind == SPAN_UNINTERRUPTIBLE)
		return cause == WAKER_TIMER ? DELAY_WAITING : DELAY_BLOCKED;
	if (cause == WAKER_TIMER || cause == WAKER_IRQ || cause == WAKER_UNKNOWN)
		return DELAY_NONE;
	if (is_inversion(thread, sleep->waker, sleep->start))
		return DELAY_BLOCKED;
	return DELAY_WAITING;
}

/* A timer that was due before the thread's last wakeup is late for that one's reason. */
static uint64_t start_of_lateness(const struct past_thread *thread, const struct context *waker,
				  uint64_t time)
{
	if (waker->kind == WAKER_TIMER && waker->due && waker->due >= thread->woken_at)
		return waker->due;
	return time;
}

/* Ends the sleep of @thread at @item, and takes over the reference to @waker. */
static void wake(struct past *past, struct past_thread *thread, const struct item *item,
		 struct context *waker, uint16_t cpu)
{
	const bool is_known = thread->history.count;
	struct span *sleep;

	begin_wait(thread, DELAY_LATE, start_of_lateness(thread, waker, item->time));
	thread->woken_at = item->time;
	/* It has been on no CPU since the trace began. */
	if (!is_known)
		past_enter_state(past, thread, timeline_metadata(past->timeline)->start,
				 SPAN_SLEEPING, cpu);
	sleep = history_last(&thread->history);
	if (span_is_asleep(sleep)) {
		sleep->waker = context_get(waker);
		thread->sleep_start = sleep->start;
		if (is_known)
			thread->sleep_kind = kind_of_sleep(thread, sleep);
	}
	past_enter_state(past, thread, item->time, SPAN_RUNNABLE, cpu);
	context_put(waker);
}

/* A thread that has overrun its period sets a timer that is due already, and need not sleep. */
static void wake_running(struct past *past, struct past_thread *thread, const struct item *item,
			 struct context *waker)
{
	const uint64_t start = start_of_lateness(thread, waker, item->time);

	if (start < item->time) {
		begin_wait(thread, DELAY_LATE, start);
		end_wait(past, thread, item->time, thread->thread->cpu);
	}
	thread->woken_at = item->time;
	context_put(waker);
}

static struct context *waker_of(struct past *past, const struct item *waking,
				const struct past_thread *target)
{
	const char *handler = past->cpus[waking->cpu].last_handler.name;
	const char *dash = strchr(target->thread->name, '-');

	/* An interrupt's thread, "irq/NUMBER-NAME", is woken only once the handler has returned. */
	if (handler && dash && is_irq_thread(target) &&
	    text_starts_with(text_of(handler), dash + 1))
		return past_last_handler(past, waking->cpu, waking->time);
	return past_context(past, waking->cpu, waking->time,
			    waking->is_compact ? waking->irq_context : 0);
}

void past_take_waking(struct past *past, const struct item *item)
{
	struct thread *target = timeline_thread(past->timeline, item->target_tid);
	struct past_thread *thread;
	struct context *waker;

	/* The timeline has ignored the waking of a thread that was runnable already. */
	if (!target->tid || (target->state == STATE_RUNNABLE && target->since != item->time))
		return;
	thread = past_of(target);
	waker = waker_of(past, item, thread);
	if (history_last(&thread->history)->kind == SPAN_RUNNING) {
		wake_running(past, thread, item, waker);
		return;
	}
	set_prio(thread, item->prio);
	wake(past, thread, item, waker,
	     (uint16_t)MIN(item->target_cpu, past->timeline->cpu_limit - 1));
}

/* Before its birth, a thread waits for the one that makes it. */
void past_take_birth(struct past *past, const struct item *item)
{
	const uint32_t tid = (uint32_t)fields_of(item->body).value[TASK_NEWTASK_PID];

	if (tid)
		wake(past, past_of(timeline_thread(past->timeline, tid)), item,
		     past_context(past, item->cpu, item->time, 0), item->cpu);
}

void past_take_migration(struct past *past, const struct item *item)
{
	const struct fields fields = fields_of(item->body);
	const uint32_t tid = (uint32_t)fields.value[SCHED_MIGRATE_TASK_PID];
	const uint64_t cpu = fields.value[SCHED_MIGRATE_TASK_DEST_CPU];
	struct past_thread *thread;

	if (!tid || cpu >= past->timeline->cpu_limit)
		return;
	thread = past_of(timeline_thread(past->timeline, tid));
	if (span_waits_for_cpu(history_last(&thread->history)))
		past_enter_state(past, thread, item->time, SPAN_RUNNABLE, (uint16_t)cpu);
}

/* A sample is taken in an interrupt, and shows what that has interrupted. */
void past_take_sample(struct past *past, const struct item *item)
{
	const struct history *history = &past->cpus[item->cpu].history;

	for (uint32_t i = history->count; i > 0; i--) {
		if (history->spans[i - 1].kind != SPAN_IRQ) {
			history->spans[i - 1].stack = item->stack;
			return;
		}
	}
}

/* Only the thread that leaves the CPU is reported, but a quota holds for its whole process. */
static void throttle_siblings(struct past *past, const struct thread *thread, uint64_t time)
{
	map_for_each(&past->timeline->alive, entry) {
		const struct thread *other = entry->pointer;
		struct past_thread *sibling = other->data;
		const struct span *last;

		if (!sibling || other->pid != thread->pid || sibling->prio < MAX_RT_PRIO)
			continue;
		last = history_last(&sibling->history);
		if (last->kind == SPAN_RUNNABLE && last->cpu == thread->cpu)
			past_enter_state(past, sibling, time, SPAN_THROTTLED, last->cpu);
	}
}

static void take_throttling(struct past *past, struct past_thread *thread, uint64_t time)
{
	struct span *last = history_last(&thread->history);

	if (last->kind == SPAN_RUNNABLE)
		last->kind = SPAN_THROTTLED;
	if (last->kind != SPAN_RUNNING)
		return;
	thread->is_throttled = true;
	throttle_siblings(past, thread->thread, time);
}

/* A thread has raised its own priority at some time since the switch, and is only now seen to. */
static void backdate_priority(struct past *past, struct past_thread *thread)
{
	const struct history *history = &past->cpus[thread->thread->cpu].history;

	for (uint32_t i = history->count; i > 0; i--) {
		struct span *span = &history->spans[i - 1];

		if (span->thread != thread || span->prio <= thread->prio)
			return;
		span->prio = thread->prio;
		span->own_prio = thread->own_prio;
		span->policy = thread->thread->policy & 7;
	}
}

void past_take_priority(struct past *past, const struct slice *slice)
{
	struct past_thread *thread = past_of(slice->thread);
	const int16_t prio = (int16_t)slice_number(slice, STR_PRIO);
	const int16_t old_prio = (int16_t)slice_number(slice, STR_OLD_PRIO);

	if (slice->te.name.id == STR_THROTTLED) {
		take_throttling(past, thread, slice->start);
		return;
	}
	if (slice->te.name.id == STR_INHERITANCE) {
		if (thread->prio == thread->own_prio)
			thread->own_prio = MAX(old_prio, prio);
		thread->prio = prio;
	} else {
		slice->thread->policy = (uint8_t)slice_number(slice, STR_POLICY);
		set_prio(thread, prio);
		backdate_priority(past, thread);
	}
	past_update_thread(past, thread, slice->start);
}
