// SPDX-License-Identifier: MIT
#include "writer/groups.h"

enum { STATE_RUNNABLE = 0, STATE_SLEEPING = 1, STATE_DEAD = 0x10 };

#define LOAD_PERIOD_NS NS_PER_MS

/* Shows the counts as they stood when this period began, before the event at @time. */
static COLD void show_load(struct writer *writer, uint64_t time)
{
	struct tracks *tracks = &writer->tracks;
	const uint64_t due = MAX(writer->next_load_time, writer->info.start_time + LOAD_PERIOD_NS);

	if (time < due) {
		writer->next_load_time = due;
		return;
	}
	if (!writer->running_counter.track) {
		writer->running_counter = counter_add(tracks, SEQUENCE_DERIVED, due, 0, UNIT_COUNT,
						      "Threads running");
		if (writer_has(writer, RS_WAKING))
			writer->runnable_counter = counter_add(tracks, SEQUENCE_DERIVED, due, 0,
							       UNIT_COUNT, "Threads runnable");
	}
	counter_set(tracks, &writer->running_counter, due, writer->running);
	if (writer->runnable_counter.track)
		counter_set(tracks, &writer->runnable_counter, due, writer->runnable);
	writer->next_load_time = time + LOAD_PERIOD_NS - (time - due) % LOAD_PERIOD_NS;
}

static inline void advance_load(struct writer *writer, uint64_t time)
{
	if (unlikely(time >= writer->next_load_time))
		show_load(writer, time);
}

void sched_flush(struct writer *writer, uint64_t time)
{
	if (writer_has(writer, RS_SWITCH))
		advance_load(writer, time);
}

/* A thread can be woken before it has left its CPU. Then it never waits; nor does the idle task. */
static inline void begin_wait(struct writer *writer, struct task *task, uint32_t cpu)
{
	if (task->is_running)
		return;
	if (!task->waits_on)
		writer->runnable++;
	task->waits_on = cpu + 1;
}

static inline void end_wait(struct writer *writer, struct task *task)
{
	writer->runnable -= task->waits_on != 0;
	task->waits_on = 0;
}

static inline void set_running(struct writer *writer, struct cpu *cpu, struct task *next)
{
	struct task *prev = cpu->running;

	if (prev->tid)
		prev->is_running = false;
	else
		writer->running++;
	if (next->tid)
		next->is_running = true;
	else
		writer->running--;
	end_wait(writer, next);
	cpu->running = next;
}

static void switch_to(struct writer *writer, struct cpu *cpu, uint64_t time, uint32_t prev_state,
		      struct task *next, int prio)
{
	advance_load(writer, time);
	bundle_add_switch(bundle_of(writer, cpu), time, next,
			  &(struct rs_switch){ next->tid, (int16_t)prio, (uint16_t)prev_state });
	set_running(writer, cpu, next);
}

/* Whether a row about this thread can be added with no call, and so with no register saved. */
static ALWAYS_INLINE bool is_routine(const struct writer *writer, const struct cpu *cpu,
				     const struct event *event, uint32_t tid)
{
	const struct task *task = tasks_guess(&writer->tasks, tid);

	return task->tid == tid && event->time < cpu->routine_until &&
	       !bundle_is_full(cpu->bundle) && bundle_has_name(cpu->bundle, task);
}

static ALWAYS_INLINE void add_switch(struct writer *writer, struct cpu *cpu,
				     const struct event *event, struct task *next)
{
	const struct rs_switch *fields = event->fields;
	struct task *prev;

	bundle_add_switch(cpu->bundle, event->time, next, fields);
	prev = cpu->running;
	set_running(writer, cpu, next);
	if (!(fields->prev_state & ~RS_STATE_PREEMPTED))
		begin_wait(writer, prev, cpu->number);
}

static ALWAYS_INLINE void add_waking(struct writer *writer, struct cpu *cpu,
				     const struct event *event, struct task *task)
{
	const struct rs_waking *fields = event->fields;

	bundle_add_waking(cpu->bundle, event->time, task, fields);
	begin_wait(writer, task, fields->cpu);
}

static NOINLINE void write_slowly(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_switch *switched = event->fields;
	const struct rs_waking *waking = event->fields;
	const bool is_switch = event->type == RS_SWITCH;

	if (writer->follows_waits)
		(is_switch ? waits_take_switch : waits_take_waking)(writer, cpu, event);
	advance_load(writer, event->time);
	cpu->routine_until = writer->follows_waits ? 0 : writer->next_load_time;
	bundle_of(writer, cpu);
	if (is_switch)
		add_switch(writer, cpu, event, tasks_get(&writer->tasks, switched->next_tid));
	else
		add_waking(writer, cpu, event, tasks_get(&writer->tasks, waking->tid));
}

void write_switch(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_switch *fields = event->fields;
	const uint32_t tid = fields->next_tid;

	if (likely(is_routine(writer, cpu, event, tid)))
		add_switch(writer, cpu, event, tasks_guess(&writer->tasks, tid));
	else
		write_slowly(writer, cpu, event);
}

void write_waking(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_waking *fields = event->fields;
	const uint32_t tid = fields->tid;

	if (likely(is_routine(writer, cpu, event, tid)))
		add_waking(writer, cpu, event, tasks_guess(&writer->tasks, tid));
	else
		write_slowly(writer, cpu, event);
}

void sched_task_is_born(struct writer *writer, struct cpu *cpu, const struct event *event,
			struct task *task)
{
	advance_load(writer, event->time);
	begin_wait(writer, task, cpu->number);
}

void sched_forget_task(struct writer *writer, uint64_t time, struct task *task)
{
	sched_flush(writer, time);
	end_wait(writer, task);
	for (uint32_t cpu = 0; cpu < writer->info.cpu_limit; cpu++)
		if (writer->cpus[cpu].running == task)
			set_running(writer, &writer->cpus[cpu], writer->tasks.idle);
}

void write_migration(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_migration *fields = event->fields;
	struct task *task = tasks_get(&writer->tasks, fields->tid);
	struct bundle *bundle = bundle_of(writer, cpu);
	uint8_t *to = bundle_begin_message(bundle, event->time, event->tid,
					   FTRACE_EVENT_SCHED_MIGRATE_TASK);

	if (task->waits_on)
		task->waits_on = fields->to_cpu + 1u;
	to = wire_task_name(to, SCHED_MIGRATE_TASK_COMM, task);
	to = wire_number(to, SCHED_MIGRATE_TASK_PID, task->tid);
	to = wire_number(to, SCHED_MIGRATE_TASK_PRIO, (uint64_t)fields->prio);
	to = wire_number(to, SCHED_MIGRATE_TASK_ORIG_CPU, fields->from_cpu);
	bundle_end_message(bundle, wire_number(to, SCHED_MIGRATE_TASK_DEST_CPU, fields->to_cpu));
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

		if (task->waits_on == cpu->number + 1)
			switch_to(writer, cpu, time, STATE_SLEEPING, task, DEFAULT_PRIO);
	}
}

void sched_interrupt(struct writer *writer, struct cpu *cpu, uint64_t time,
		     enum rs_cpu_status status)
{
	const bool is_stop = status == RS_CPU_STOPPED;

	if (!writer_has(writer, RS_SWITCH))
		return;
	if (status == RS_CPU_RECORDING)
		end_waits(writer, cpu, time);
	/* CPUs stop one by one, and a later point would leave out this one's thread. */
	if (is_stop) {
		advance_load(writer, time);
		writer->next_load_time = UINT64_MAX;
	}
	if (cpu->running->tid)
		switch_to(writer, cpu, time, is_stop ? STATE_RUNNABLE : STATE_SLEEPING,
			  writer->tasks.idle, DEFAULT_PRIO);
}

void sched_resume(struct writer *writer, struct cpu *cpu, const struct event *event, int prio)
{
	struct task *current = tasks_get(&writer->tasks, event->tid);

	if (!writer_has(writer, RS_SWITCH))
		return;
	advance_load(writer, event->time);
	if (!cpu->has_switched) {
		bundle_add_first_switch(bundle_of(writer, cpu), event->time, writer->tasks.idle,
					current, prio);
		set_running(writer, cpu, current);
		cpu->has_switched = true;
		return;
	}
	if (cpu->state.dropped_below > RS_TIER_SCHED)
		end_waits(writer, cpu, event->time);
	if (cpu->running != current)
		switch_to(writer, cpu, event->time, STATE_SLEEPING, current, prio);
}

/* A thread that runs exec takes over its process's tid, without leaving the CPU. */
void sched_change_tid(struct writer *writer, struct cpu *cpu, const struct event *exec)
{
	const struct rs_program *program = exec->fields;

	if (cpu->running->tid && cpu->running->tid == program->old_tid)
		switch_to(writer, cpu, exec->time, STATE_DEAD,
			  tasks_get(&writer->tasks, program->task.tid), DEFAULT_PRIO);
}
