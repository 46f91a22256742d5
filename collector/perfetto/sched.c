// SPDX-License-Identifier: MIT
#include "perfetto/groups.h"

/* Field numbers in proto/trace.proto. */
enum { FTRACE_SWITCH = 4, FTRACE_MIGRATE = 491 };
enum { PREV_COMM = 1, PREV_PID, PREV_PRIO, PREV_STATE, NEXT_COMM, NEXT_PID, NEXT_PRIO };
enum { MIGRATE_COMM = 1, MIGRATE_PID, MIGRATE_PRIO, MIGRATE_FROM, MIGRATE_TO };

enum { STATE_RUNNABLE = 0, STATE_SLEEPING = 1, STATE_DEAD = 0x10 };
#define DEFAULT_PRIO 120

static inline void switch_to(struct writer *writer, struct cpu *cpu, uint64_t time,
			     uint32_t prev_state, struct task *next, int prio)
{
	bundle_add_switch(bundle_of(writer, cpu), time, prev_state, next, prio);
	next->waits_on = 0;
	cpu->running = next->tid;
}

void write_switch(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_switch *fields = event->switched;

	if (!(fields->prev_state & ~RS_STATE_PREEMPTED))
		tasks_get(&writer->tasks, cpu->running)->waits_on = cpu->number + 1;
	switch_to(writer, cpu, event->time, fields->prev_state,
		  tasks_get(&writer->tasks, fields->next_tid), fields->next_prio);
}

void write_waking(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	struct task *task = tasks_get(&writer->tasks, event->waking->tid);

	task->waits_on = event->waking->cpu + 1u;
	bundle_add_waking(bundle_of(writer, cpu), event->time, task, event->waking);
}

void write_migration(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_migration *fields = event->migration;
	struct task *task = tasks_get(&writer->tasks, fields->tid);
	struct bundle *bundle = bundle_of(writer, cpu);
	uint8_t *to = bundle_begin_message(bundle, event->time, event->tid, FTRACE_MIGRATE);

	if (task->waits_on)
		task->waits_on = fields->to_cpu + 1u;
	to = wire_string(to, MIGRATE_COMM, task->name);
	to = wire_number(to, MIGRATE_PID, task->tid);
	to = wire_number(to, MIGRATE_PRIO, (uint64_t)fields->prio);
	to = wire_number(to, MIGRATE_FROM, fields->from_cpu);
	bundle_end_message(bundle, wire_number(to, MIGRATE_TO, fields->to_cpu));
}

static bool is_running(const struct writer *writer, const struct task *task)
{
	for (uint32_t cpu = 0; cpu < writer->info.cpu_limit; cpu++)
		if (writer->cpus[cpu].running == task->tid)
			return true;
	return false;
}

/*
 * Perfetto has no "unknown" state, and ends a wait only by a switch. So whoever
 * waits for this CPU runs for no time at all and then sleeps: otherwise the gap
 * would read as their wakeup latency.
 */
static void end_waits(struct writer *writer, struct cpu *cpu, uint64_t time)
{
	map_for_each(&writer->tasks.by_tid, entry) {
		struct task *task = entry->pointer;

		if (task->waits_on == cpu->number + 1 && !is_running(writer, task))
			switch_to(writer, cpu, time, STATE_SLEEPING, task, DEFAULT_PRIO);
	}
}

void sched_interrupt(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const bool is_stop = event->state->status == RS_CPU_STOPPED;

	if (!writer_has(writer, RS_SWITCH))
		return;
	if (event->state->status == RS_CPU_RECORDING)
		end_waits(writer, cpu, event->time);
	if (cpu->running)
		switch_to(writer, cpu, event->time, is_stop ? STATE_RUNNABLE : STATE_SLEEPING,
			  &writer->tasks.idle, DEFAULT_PRIO);
}

/* Perfetto works out who leaves from the switch before, so the first must be whole. */
static void write_first_switch(struct writer *writer, struct cpu *cpu, const struct event *event,
			       const struct task *next)
{
	struct bundle *bundle = bundle_of(writer, cpu);
	uint8_t *to = bundle_begin_message(bundle, event->time, 0, FTRACE_SWITCH);

	to = wire_string(to, PREV_COMM, writer->tasks.idle.name);
	to = wire_number(to, PREV_PID, 0);
	to = wire_number(to, PREV_PRIO, DEFAULT_PRIO);
	to = wire_number(to, PREV_STATE, STATE_RUNNABLE);
	to = wire_string(to, NEXT_COMM, next->name);
	to = wire_number(to, NEXT_PID, next->tid);
	bundle_end_message(bundle, wire_number(to, NEXT_PRIO, (uint64_t)event->state->prio));
	cpu->running = next->tid;
	cpu->has_switched = true;
}

void sched_resume(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	struct task *current = tasks_get(&writer->tasks, event->tid);

	if (!writer_has(writer, RS_SWITCH))
		return;
	if (!cpu->has_switched) {
		write_first_switch(writer, cpu, event, current);
		return;
	}
	if (cpu->state.shed > RS_TIER_SCHED)
		end_waits(writer, cpu, event->time);
	if (cpu->running != current->tid)
		switch_to(writer, cpu, event->time, STATE_SLEEPING, current, event->state->prio);
}

/* A thread that runs exec takes over its process's tid, without leaving the CPU. */
void sched_change_tid(struct writer *writer, struct cpu *cpu, const struct event *exec)
{
	if (cpu->running && cpu->running == exec->program->old_tid)
		switch_to(writer, cpu, exec->time, STATE_DEAD,
			  tasks_get(&writer->tasks, exec->task->tid), DEFAULT_PRIO);
}
