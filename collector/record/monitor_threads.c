// SPDX-License-Identifier: MIT
/* Measures how long a thread waits for a CPU, sleeps, or spends in a system call. */
#include "model/syscalls.h"
#include "record/monitor_parts.h"

/* Bits of a switch's prev_state. */
#define TASK_INTERRUPTIBLE 0x01
#define TASK_UNINTERRUPTIBLE 0x02
#define TASK_STATES 0xff

static bool check_wait(struct trigger_monitor *monitor, const struct event *at,
		       enum trigger_kind kind, const struct task *task, uint64_t since)
{
	return since && monitor_watches(monitor, kind) &&
	       monitor_check(monitor, at,
			     &(struct finding){ .kind = kind, .since = since, .task = task });
}

/* One wait can meet all three kinds, and then fires the one that sees the most of it. */
static bool check_wait_for_cpu(struct trigger_monitor *monitor, const struct event *at,
			       struct task *task)
{
	const struct monitored_wait *wait = &monitored(task)->wait;

	return check_wait(monitor, at, TRIGGER_TIMER, task, wait->due) ||
	       check_wait(monitor, at, TRIGGER_WAKEUP, task, wait->woken_at) ||
	       check_wait(monitor, at, TRIGGER_RUNNABLE, task, wait->runnable_at);
}

/* A sleep that a signal could end is the thread's own choice, unless the trigger names the thread. */
static bool check_sleep(struct trigger_monitor *monitor, const struct event *at, struct task *task,
			bool is_on_timer)
{
	const struct monitored_wait *wait = &monitored(task)->wait;
	struct finding finding = { .kind = TRIGGER_BLOCKED,
				   .since = wait->blocked_at,
				   .task = task };

	if (!wait->is_uninterruptible)
		finding.chosen_ns = UINT64_MAX;
	if (!wait->is_uninterruptible && is_on_timer)
		finding.chosen_ns_if_named = UINT64_MAX;
	return monitor_watches(monitor, TRIGGER_BLOCKED) && monitor_check(monitor, at, &finding);
}

static bool check_call(struct trigger_monitor *monitor, const struct event *at, struct task *task)
{
	const struct monitored_call *call = &monitored(task)->call;
	struct call_name name;

	if (!call->start || at->time - call->start < monitor->shortest_call)
		return false;
	name = syscall_name(call->call);
	return monitor_check(monitor, at,
			     &(struct finding){ .kind = TRIGGER_SYSCALL,
						.since = call->start,
						.chosen_ns = call->asleep_ns,
						.chosen_ns_if_named = call->on_timer_ns,
						.task = task,
						.name = name.text });
}

static void leave_cpu(struct monitored_wait *wait, const struct event *event)
{
	const struct rs_switch *fields = event->fields;
	const bool is_woken = switch_leaves_waking(fields) && wait->was_woken_early;

	*wait = (struct monitored_wait){ 0 };
	if (is_woken) {
		wait->woken_at = event->time;
		wait->runnable_at = event->time;
	} else if (!(fields->prev_state & TASK_STATES)) {
		wait->runnable_at = event->time;
	} else if (fields->prev_state & (TASK_INTERRUPTIBLE | TASK_UNINTERRUPTIBLE)) {
		wait->blocked_at = event->time;
		wait->is_uninterruptible = fields->prev_state & TASK_UNINTERRUPTIBLE;
	}
}

static void take_switch(struct trigger_monitor *monitor, const struct event *event)
{
	const struct rs_switch *fields = event->fields;
	struct task *prev = tasks_get(&monitor->tasks, event->tid);
	struct task *next = tasks_get(&monitor->tasks, fields->next_tid);

	if (prev->tid)
		leave_cpu(&monitored(prev)->wait, event);
	if (next->tid)
		check_wait_for_cpu(monitor, event, next);
	monitored(next)->wait = (struct monitored_wait){ .is_running = true };
}

/* Returns where to keep the due time of the timer whose function runs in @irq_context. */
static uint64_t *running_timer(struct trigger_monitor *monitor, const struct event *event,
			       uint32_t irq_context)
{
	struct monitored_cpu *cpu = &monitor->cpus[event->cpu];

	if (irq_context & RS_IN_HARDIRQ)
		return &cpu->hard_timer;
	if (!event->tid)
		return &cpu->idle_timer;
	/* On PREEMPT_RT, a softirq's function can leave the CPU with its thread. */
	return &monitored(tasks_get(&monitor->tasks, event->tid))->running_timer;
}

static void end_sleep(struct trigger_monitor *monitor, const struct event *event, struct task *task,
		      bool is_on_timer)
{
	struct monitored_task *state = monitored(task);
	const uint64_t length = event->time - state->wait.blocked_at;

	check_sleep(monitor, event, task, is_on_timer);
	state->wait.blocked_at = 0;
	if (state->wait.is_uninterruptible)
		return;
	state->call.asleep_ns += length;
	if (is_on_timer)
		state->call.on_timer_ns += length;
}

static void take_waking(struct trigger_monitor *monitor, const struct event *event)
{
	const struct rs_waking *fields = event->fields;
	const uint64_t timer = *running_timer(monitor, event, fields->irq_context);
	struct task *task = tasks_get(&monitor->tasks, fields->tid);
	struct monitored_task *state = monitored(task);
	struct monitored_wait *wait = &state->wait;
	uint64_t due = timer;

	if (!fields->tid || wait->woken_at)
		return;
	/* A timer that was due before the thread's last wakeup is late for that one's reason. */
	if (timer && (timer == DUE_UNKNOWN || timer < state->last_waking))
		due = event->time;
	state->last_waking = event->time;
	if (wait->is_running) {
		wait->was_woken_early |= event->tid != fields->tid;
		check_wait(monitor, event, TRIGGER_TIMER, task, due);
		return;
	}
	if (wait->blocked_at)
		end_sleep(monitor, event, task, timer);
	wait->due = due;
	wait->woken_at = event->time;
	if (!wait->runnable_at)
		wait->runnable_at = event->time;
}

static void take_timer_entry(struct trigger_monitor *monitor, const struct event *event)
{
	const struct rs_callback *fields = event->fields;
	uint64_t *due = running_timer(monitor, event, fields->irq_context);

	*due = fields->due ? fields->due : DUE_UNKNOWN;
}

static void take_timer_exit(struct trigger_monitor *monitor, const struct event *event)
{
	const struct rs_callback_end *fields = event->fields;

	*running_timer(monitor, event, fields->irq_context) = 0;
}

/* A timer that completes a disk's request is the disk's, and not the thread's that it wakes. */
static void take_completion(struct trigger_monitor *monitor, const struct event *event)
{
	*running_timer(monitor, event, RS_IN_HARDIRQ) = 0;
	*running_timer(monitor, event, 0) = 0;
}

static void take_call(struct trigger_monitor *monitor, const struct event *event)
{
	struct task *task = tasks_get(&monitor->tasks, event->tid);
	const struct rs_syscall *entry = event->fields;
	struct monitored_call *call = &monitored(task)->call;

	if (event->type == RS_SYSCALL_ENTRY) {
		*call = (struct monitored_call){ .start = event->time, .call = entry->call };
		return;
	}
	check_call(monitor, event, task);
	call->start = 0;
}

/* The thread has been in that sleep since before the capture. */
static void take_blocked_task(struct trigger_monitor *monitor, const struct event *event)
{
	const struct rs_blocked *fields = event->fields;
	struct monitored_task *state = monitored(tasks_get(&monitor->tasks, fields->tid));

	if (state->wait.is_running || state->wait.runnable_at || state->wait.blocked_at ||
	    state->last_waking)
		return;
	state->wait.blocked_at = event->time;
	state->wait.is_uninterruptible = true;
}

void monitor_take_thread_event(struct trigger_monitor *monitor, const struct event *event)
{
	switch (event->type) {
	case RS_WAKING:
		take_waking(monitor, event);
		break;
	case RS_SWITCH:
		take_switch(monitor, event);
		break;
	case RS_HRTIMER_ENTRY:
	case RS_WHEEL_ENTRY:
		take_timer_entry(monitor, event);
		break;
	case RS_HRTIMER_EXIT:
	case RS_WHEEL_EXIT:
		take_timer_exit(monitor, event);
		break;
	case RS_BLOCK_COMPLETE:
	case RS_BIO_COMPLETE:
		take_completion(monitor, event);
		break;
	case RS_SYSCALL_ENTRY:
	case RS_SYSCALL_EXIT:
		take_call(monitor, event);
		break;
	case RS_TASK_BLOCKED:
		take_blocked_task(monitor, event);
		break;
	default:
		break;
	}
}

void monitor_forget_threads(struct trigger_monitor *monitor, unsigned int limit)
{
	if (limit <= RS_TIER_BULK)
		return;
	for (uint32_t cpu = 0; cpu < monitor->cpu_limit && limit > RS_TIER_DEVICE; cpu++) {
		monitor->cpus[cpu].hard_timer = 0;
		monitor->cpus[cpu].idle_timer = 0;
	}
	map_for_each(&monitor->tasks.by_tid, entry) {
		struct monitored_task *state = monitored(entry->pointer);

		state->call.start = 0;
		if (limit > RS_TIER_DEVICE) {
			state->running_timer = 0;
			/* It will not be known whether a timer has ended this sleep. */
			if (!state->wait.is_uninterruptible)
				state->wait.blocked_at = 0;
		}
		if (limit > RS_TIER_SCHED)
			state->wait = (struct monitored_wait){ 0 };
	}
}

/* A sleep that has yet to end may well be on a timer, so only an uninterruptible one counts. */
static void catch_up_thread(struct trigger_monitor *monitor, const struct event *now,
			    struct task *task)
{
	struct monitored_task *state = monitored(task);
	struct monitored_wait *wait = &state->wait;
	const bool is_asleep = wait->blocked_at && !wait->is_uninterruptible;

	if (monitor_is_stuck(wait->runnable_at, now) && check_wait_for_cpu(monitor, now, task))
		*wait = (struct monitored_wait){ 0 };
	if (monitor_is_stuck(wait->blocked_at, now) && check_sleep(monitor, now, task, true))
		wait->blocked_at = 0;
	if (!is_asleep && monitor_is_stuck(state->call.start, now) &&
	    check_call(monitor, now, task))
		state->call.start = 0;
}

void monitor_catch_up_threads(struct trigger_monitor *monitor, const struct event *now)
{
	map_for_each(&monitor->tasks.by_tid, entry)
		catch_up_thread(monitor, now, entry->pointer);
}
