// SPDX-License-Identifier: MIT
/* Follows threads and CPUs. Its memory follows the threads that are alive. */
#include "top/load.h"

#include <stdlib.h>

#include "model/priority.h"

/* Bits of a switch's prev_state. */
#define TASK_UNINTERRUPTIBLE 0x02
#define TASK_STATES 0xff
#define TASK_DEAD 0x30

void load_init(struct load *load, uint64_t time, uint32_t cpu_limit)
{
	*load = (struct load){
		.cpus = xcalloc(cpu_limit, sizeof(*load->cpus)),
		.cpu_limit = cpu_limit,
		.start = time,
	};
	tasks_init(&load->tasks, sizeof(struct thread_load));
	map_init(&load->irqs);
	requests_init(&load->requests, sizeof(struct disk_load), NULL);
}

void load_destroy(struct load *load)
{
	tasks_destroy(&load->tasks);
	map_destroy_and_free(&load->irqs);
	requests_destroy(&load->requests);
	free(load->dead);
	free(load->cpus);
}

static struct thread_load *thread_of(struct load *load, uint32_t tid)
{
	return task_private(tasks_get(&load->tasks, tid));
}

static void enter_state(struct thread_load *thread, uint64_t time, enum load_state state)
{
	thread->period.ns[thread->state] += time - MIN(thread->since, time);
	thread->since = time;
	thread->state = state;
}

static void count_cpu_time(struct cpu_load *cpu, uint64_t time)
{
	if (!cpu->since || time < cpu->since)
		return;
	if (cpu->tid)
		cpu->period.busy_ns += time - cpu->since;
	else
		cpu->period.idle_ns += time - cpu->since;
	cpu->since = time;
}

static void leave_cpu(struct thread_load *thread, const struct event *event)
{
	const struct rs_switch *fields = event->fields;
	enum load_state state = LOAD_SLEEPING;

	if (switch_leaves_waking(fields) && thread->was_woken_early) {
		state = LOAD_RUNNABLE;
		thread->woken_at = event->time;
	} else if (!(fields->prev_state & TASK_STATES)) {
		state = LOAD_RUNNABLE;
	} else if (fields->prev_state & TASK_DEAD) {
		state = LOAD_UNKNOWN;
	} else if (fields->prev_state & TASK_UNINTERRUPTIBLE) {
		state = LOAD_IO;
	}
	enter_state(thread, event->time, state);
	thread->was_woken_early = false;
	thread->period.switches++;
}

static void enter_cpu(struct thread_load *thread, const struct event *event)
{
	const struct rs_switch *fields = event->fields;

	if (thread->woken_at)
		tally_add(&thread->period.wakeups, event->time - thread->woken_at);
	thread->woken_at = 0;
	thread->prio = fields->next_prio;
	thread->policy = (int16_t)(fields->prev_state >> RS_POLICY_SHIFT);
	thread->has_prio = true;
	enter_state(thread, event->time, LOAD_RUNNING);
}

static void take_switch(struct load *load, const struct event *event)
{
	const struct rs_switch *fields = event->fields;
	struct cpu_load *cpu = &load->cpus[event->cpu];

	count_cpu_time(cpu, event->time);
	cpu->since = event->time;
	cpu->tid = fields->next_tid;
	cpu->period.switches++;
	if (event->tid)
		leave_cpu(thread_of(load, event->tid), event);
	if (fields->next_tid)
		enter_cpu(thread_of(load, fields->next_tid), event);
}

static void wake(struct thread_load *thread, const struct event *event, uint32_t tid)
{
	if (thread->state == LOAD_RUNNING) {
		thread->was_woken_early |= event->tid != tid;
	} else if (!thread->woken_at && tid) {
		enter_state(thread, event->time, LOAD_RUNNABLE);
		thread->woken_at = event->time;
	}
}

/* While switches are lost on any CPU, the state of a thread that is on no other is not known. */
static void forget_threads(struct load *load, uint64_t time)
{
	map_for_each(&load->tasks.by_tid, entry) {
		struct thread_load *thread = task_private(entry->pointer);

		if (thread->state != LOAD_RUNNING)
			enter_state(thread, time, LOAD_UNKNOWN);
		thread->woken_at = 0;
	}
}

static void take_cpu_state(struct load *load, const struct event *event)
{
	const struct rs_cpu_state *fields = event->fields;
	struct cpu_load *cpu = &load->cpus[event->cpu];
	const uint8_t dropped_below = MAX(cpu->state.dropped_below, fields->dropped_below);
	struct thread_load *current = thread_of(load, event->tid);

	count_cpu_time(cpu, event->time);
	if (cpu->since)
		enter_state(thread_of(load, cpu->tid), event->time, LOAD_UNKNOWN);
	if (dropped_below > RS_TIER_SCHED)
		forget_threads(load, event->time);
	if (dropped_below > RS_TIER_DEVICE || fields->status != RS_CPU_RECORDING)
		load_forget_devices(load);

	load->period.lost += fields->lost - cpu->state.lost;
	cpu->state = *fields;
	cpu->tid = event->tid;
	cpu->since = 0;
	if (fields->status == RS_CPU_RECORDING && fields->dropped_below <= RS_TIER_SCHED) {
		cpu->since = event->time;
		enter_state(current, event->time, LOAD_RUNNING);
		if (!current->has_prio)
			current->policy = UNKNOWN_POLICY;
		current->prio = fields->prio;
		current->has_prio = true;
	}
	load->dropped_below = 0;
	for (uint32_t each = 0; each < load->cpu_limit; each++)
		load->dropped_below = MAX(load->dropped_below,
					  load->cpus[each].state.dropped_below);
}

/* Keeps the figures of a task that is gone, until the period's end. */
static void bury(struct load *load, struct task *task, uint64_t time)
{
	struct thread_load *thread = task_private(task);
	struct dead_thread *dead;

	enter_state(thread, time, LOAD_UNKNOWN);
	thread->has_exited = true;
	load->dead = make_room(load->dead, load->dead_count, sizeof(*dead));
	dead = &load->dead[load->dead_count++];
	*dead = (struct dead_thread){ .tid = task->tid, .pid = task->tgid, .load = *thread };
	memcpy(dead->name, task->name, sizeof(dead->name));
	tasks_remove(&load->tasks, task);
}

/* A thread other than the first that runs exec goes on under the first one's tid. */
static void change_tid(struct load *load, const struct event *event)
{
	const struct rs_program *program = event->fields;
	struct task *former = tasks_find(&load->tasks, program->old_tid);

	if (!former || program->old_tid == program->task.tid)
		return;
	bury(load, former, event->time);
	enter_state(thread_of(load, program->task.tid), event->time, LOAD_RUNNING);
	thread_of(load, program->task.tid)->has_exited = false;
}

static void take_identity(struct load *load, const struct event *event)
{
	const struct rs_task *fields = event->fields;
	struct task *task = tasks_find(&load->tasks, fields->tid);
	const bool is_other = task && task_is_other_than(task, fields);

	if (event->type == RS_TASK_FREE) {
		if (task && !is_other)
			bury(load, task, event->time);
		return;
	}
	if (!fields->tid)
		return;
	/* The kernel can give out a tid again before it frees the last task that had it. */
	if (is_other)
		bury(load, task, event->time);
	task = tasks_get(&load->tasks, fields->tid);
	tasks_describe(&load->tasks, task, fields);

	if (event->type == RS_TASK_NEW) {
		load->period.births++;
		wake(task_private(task), event, fields->tid);
	} else if (event->type == RS_TASK_EXIT) {
		load->period.exits++;
		thread_of(load, fields->tid)->has_exited = true;
	} else if (event->type == RS_TASK_EXEC) {
		change_tid(load, event);
	}
}

/* The thread has been in that sleep since before the capture. */
static void take_blocked_task(struct load *load, const struct event *event)
{
	const struct rs_blocked *fields = event->fields;
	struct thread_load *thread = thread_of(load, fields->tid);

	if (thread->state == LOAD_UNKNOWN)
		enter_state(thread, event->time, LOAD_IO);
}

/* The time for which the system is suspended is nobody's. */
static void take_suspend(struct load *load, const struct event *event)
{
	const struct rs_phase *fields = event->fields;

	load_forget_devices(load);
	if (fields->is_start) {
		load_catch_up(load, event->time);
		return;
	}
	for (uint32_t cpu = 0; cpu < load->cpu_limit; cpu++)
		if (load->cpus[cpu].since)
			load->cpus[cpu].since = event->time;
	map_for_each(&load->tasks.by_tid, entry) {
		struct thread_load *thread = task_private(entry->pointer);

		thread->since = event->time;
		thread->woken_at = 0;
	}
}

void load_take(struct load *load, const struct event *event)
{
	const struct rs_waking *waking = event->fields;

	if (event->type == RS_SWITCH)
		take_switch(load, event);
	else if (event->type == RS_WAKING && load->dropped_below <= RS_TIER_SCHED)
		wake(thread_of(load, waking->tid), event, waking->tid);
	else if (event_describes_task(event->type))
		take_identity(load, event);
	else if (event->type == RS_CPU_STATE)
		take_cpu_state(load, event);
	else if (event->type == RS_SLEEP)
		take_suspend(load, event);
	else if (event->type == RS_TASK_BLOCKED)
		take_blocked_task(load, event);
	else
		load_take_device_event(load, event);
}

void load_catch_up(struct load *load, uint64_t time)
{
	for (uint32_t cpu = 0; cpu < load->cpu_limit; cpu++)
		count_cpu_time(&load->cpus[cpu], time);
	map_for_each(&load->tasks.by_tid, entry) {
		struct thread_load *thread = task_private(entry->pointer);

		enter_state(thread, time, thread->state);
		/* A thread that never gets a CPU must not show as one that never waits. */
		if (thread->woken_at)
			thread->period.wakeups.max = MAX(thread->period.wakeups.max,
							 time - MIN(thread->woken_at, time));
	}
}

#define CLEAR(member) memset(&(member), 0, sizeof(member))

void load_begin_period(struct load *load, uint64_t time)
{
	for (uint32_t cpu = 0; cpu < load->cpu_limit; cpu++)
		CLEAR(load->cpus[cpu].period);
	map_for_each(&load->tasks.by_tid, entry) {
		struct thread_load *thread = task_private(entry->pointer);

		thread->total_running_ns += thread->period.ns[LOAD_RUNNING];
		CLEAR(thread->period);
	}
	map_for_each(&load->irqs, entry)
		CLEAR(((struct irq_load *)entry->pointer)->period);
	map_for_each(&load->requests.disks, entry)
		CLEAR(((struct disk_load *)disk_private(entry->pointer))->period);
	CLEAR(load->period);
	load->dead_count = 0;
	load->start = time;
}
