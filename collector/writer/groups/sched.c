// SPDX-License-Identifier: MIT
/*
 * Switches, wakings and migrations; the counters of running and runnable threads; and, if
 * callstacks are recorded, a slice for each wait from where a thread blocks to its waking.
 */
#include <stdlib.h>

#include "model/track_names.h"
#include "writer/group.h"
#include "writer/waits.h"

/* Values of a switch's prev_state. */
#define STATE_RUNNABLE 0x00
#define STATE_SLEEPING 0x01
#define STATE_UNINTERRUPTIBLE 0x02
#define STATE_DEAD 0x10

/* The counters of threads get at most one value in each period. */
#define LOAD_PERIOD_NS NS_PER_MS
/* In a shorter trace, a thread that is blocked throughout is nothing unusual. */
#define MIN_BLOCKED_NS (100 * NS_PER_MS)

struct sched {
	uint32_t runnable; /* how many threads wait for a CPU */
	uint64_t next_load_time; /* when the counters are next due */
	struct counter running_counter;
	struct counter runnable_counter;
	bool shows_waits;
	bool has_stopped;
};

struct sched_cpu {
	struct task *current; /* as Perfetto sees it */
	uint64_t fast_until; /* from this time on, switches and wakings take the slow path */
	struct task *suspended; /* the thread that was current as a suspend began */
	bool has_switched;
};

enum presence {
	OFF_CPU,
	ON_CPU, /* it is some CPU's current task */
	WOKEN_ON_CPU, /* and has had a waking since it became that */
};

/* A waking that came while its target was still on a CPU. */
struct early_waking {
	struct rs_waking fields;
	uint32_t waker_tid;
	uint32_t waker_cpu;
};

struct sched_task {
	uint32_t queued_on; /* 1 + the CPU on which it is runnable, or 0 */
	uint16_t policy_bits; /* those of the last switch to it */
	uint8_t presence; /* an enum presence */
	bool was_found_blocked; /* by a task dump */
	bool may_have_run; /* in this trace */
	struct waits waits;
	uint64_t policy_track; /* 0 while it has had none but SCHED_OTHER */
	struct early_waking early; /* the last one, while it is WOKEN_ON_CPU */
};

static inline struct sched_task *sched_task_of(const struct writer *writer, struct task *task)
{
	return task_state(writer, task, GROUP_SCHED);
}

static uint32_t count_running(const struct writer *writer)
{
	uint32_t count = 0;

	for (uint32_t cpu = 0; cpu < writer->info.cpu_limit; cpu++) {
		const struct sched_cpu *rq = cpu_state(writer->cpus[cpu], GROUP_SCHED);

		if (rq->current->tid)
			count++;
	}
	return count;
}

/* Writes the counts as they stood when they became due, which was before the event at @time. */
static COLD void show_load(struct writer *writer, uint64_t time)
{
	struct sched *sched = group_state(writer, GROUP_SCHED);
	struct tracks *tracks = &writer->tracks;
	const uint64_t due = MAX(sched->next_load_time, writer->info.start_time + LOAD_PERIOD_NS);

	if (time < due) {
		sched->next_load_time = due;
		return;
	}
	if (!sched->running_counter.track) {
		sched->running_counter = counter_add(tracks, SEQUENCE_DERIVED, due,
						     cpus_track(writer, due), UNIT_COUNT,
						     "Threads running");
		if (writer_has(writer, RS_WAKING))
			sched->runnable_counter = counter_add(tracks, SEQUENCE_DERIVED, due,
							      cpus_track(writer, due), UNIT_COUNT,
							      "Threads runnable");
	}
	counter_set(tracks, &sched->running_counter, due, count_running(writer));
	if (sched->runnable_counter.track)
		counter_set(tracks, &sched->runnable_counter, due, sched->runnable);
	sched->next_load_time = time + LOAD_PERIOD_NS - (time - due) % LOAD_PERIOD_NS;
}

/* Must come before anything at @time changes the counts. */
static inline void advance_load(struct writer *writer, uint64_t time)
{
	const struct sched *sched = group_state(writer, GROUP_SCHED);

	if (unlikely(time >= sched->next_load_time))
		show_load(writer, time);
}

/* Counts a thread that is on no CPU as waiting for @cpu, unless it is the idle task. */
static inline void enqueue(struct writer *writer, struct task *task, uint32_t cpu)
{
	struct sched *sched = group_state(writer, GROUP_SCHED);
	struct sched_task *state = sched_task_of(writer, task);

	if (!task->tid)
		return;
	if (!state->queued_on)
		sched->runnable++;
	state->queued_on = cpu + 1;
}

static inline void dequeue(struct writer *writer, struct sched_task *state)
{
	struct sched *sched = group_state(writer, GROUP_SCHED);

	if (!state->queued_on)
		return;
	sched->runnable--;
	state->queued_on = 0;
}

/* Makes @next the CPU's current task. Returns the task that it replaces. */
static inline struct task *set_current(struct writer *writer, struct cpu *cpu, struct task *next)
{
	struct sched_cpu *rq = cpu_state(cpu, GROUP_SCHED);
	struct sched_task *next_state = sched_task_of(writer, next);
	struct task *prev = rq->current;

	sched_task_of(writer, prev)->presence = OFF_CPU;
	next_state->presence = ON_CPU;
	dequeue(writer, next_state);
	rq->current = next;
	return prev;
}

/* Ends the task's wait, if it is in one, by something that happens on end.cpu. */
static void end_wait(struct writer *writer, struct task *task, struct wait_end end)
{
	const struct sched_cpu *rq = cpu_state(end.cpu, GROUP_SCHED);
	struct waits *waits = &sched_task_of(writer, task)->waits;

	if (!waits->began)
		return;
	end.tid = rq->current->tid;
	waits_end(writer, task, waits, &end);
}

static void update_waits_at_switch(struct writer *writer, struct cpu *cpu,
				   const struct event *event, bool is_woken)
{
	const struct rs_switch *fields = event->fields;
	const bool blocks = !is_woken &&
			    fields->prev_state & (STATE_SLEEPING | STATE_UNINTERRUPTIBLE);
	struct task *prev = tasks_get(&writer->tasks, event->tid);
	struct sched_task *state = sched_task_of(writer, prev);
	struct raw_stack *stack;

	/* The next thread is still in a wait if its waking was not recorded. */
	end_wait(writer, tasks_get(&writer->tasks, fields->next_tid),
		 (struct wait_end){ .time = event->time, .cpu = cpu });

	stack = callstack_take(writer, cpu, event, RS_STACK_OFFCPU, 0);
	free(state->waits.stack);
	state->waits.stack = NULL;
	if (blocks && writer_can_pair(writer, RS_TIER_SCHED) &&
	    thread_track(writer, event->time, prev)) {
		state->waits.began = event->time;
		state->waits.stack = stack;
	} else {
		free(stack);
	}
}

static NOINLINE void update_waits_at_waking(struct writer *writer, struct cpu *cpu,
					    const struct event *event)
{
	const struct rs_waking *waking = event->fields;
	struct raw_stack *stack = callstack_take(writer, cpu, event, RS_STACK_WAKER,
						 waking->irq_context);

	end_wait(writer, tasks_get(&writer->tasks, waking->tid),
		 (struct wait_end){
			 .time = event->time, .cpu = cpu, .waking = event, .waker_stack = stack });
	free(stack);
}

/* The CPU's bundle must have room. */
static ALWAYS_INLINE void add_switch(struct writer *writer, struct cpu *cpu, uint64_t time,
				     const struct rs_switch *fields, struct task *next)
{
	struct task *prev;

	bundle_add_switch(cpu->bundle, time, next, fields);
	prev = set_current(writer, cpu, next);
	if ((fields->prev_state & ~RS_STATE_PREEMPTED) == STATE_RUNNABLE)
		enqueue(writer, prev, cpu->number);
}

/*
 * Perfetto ignores a waking whose target is still on a CPU, and would show the wait for the next
 * CPU as sleep. So the waking is written again, just after @task has left its CPU at @time.
 */
static COLD void repeat_waking(struct writer *writer, struct task *task, uint64_t time)
{
	const struct early_waking *early = &sched_task_of(writer, task)->early;
	struct cpu *cpu = writer->cpus[early->waker_cpu];
	uint8_t *to = bundle_begin_message(bundle_of(writer, cpu), time + 1, early->waker_tid,
					   FTRACE_EVENT_SCHED_WAKING);

	to = wire_task_name(to, SCHED_WAKING_COMM, task);
	to = wire_number(to, SCHED_WAKING_PID, task->tid);
	to = wire_number(to, SCHED_WAKING_PRIO, (uint64_t)early->fields.prio_less_100 + 100);
	to = wire_number(to, SCHED_WAKING_TARGET_CPU, early->fields.cpu);
	ftrace_end(cpu, to);
	enqueue(writer, task, early->fields.cpu);
}

/* Returns whether a row of @type at @time needs no prepare_row(). */
static ALWAYS_INLINE bool is_ready_for_row(const struct cpu *cpu, uint64_t time, enum rs_type type)
{
	const struct sched_cpu *rq = cpu_state(cpu, GROUP_SCHED);

	/* fast_until is 0 while the CPU has no bundle, and whenever waits are shown. */
	if (unlikely(time >= rq->fast_until))
		return false;
	if (type == RS_SWITCH)
		return likely(bundle_has_room_for_row(&cpu->bundle->switches));
	return likely(bundle_has_room_for_row(&cpu->bundle->wakings));
}

/*
 * Returns whether a row about @tid can be added without calling any function. Switches and wakings
 * are the commonest events, and a handler that makes no call need not save registers.
 */
static ALWAYS_INLINE bool can_take_fast_path(const struct writer *writer, const struct cpu *cpu,
					     const struct event *event, uint32_t tid,
					     enum rs_type type)
{
	const struct task *task = tasks_cached(&writer->tasks, tid);

	return likely(task->tid == tid) && is_ready_for_row(cpu, event->time, type) &&
	       likely(bundle_has_name(cpu->bundle, task));
}

/* Writes the counters if they are due, makes room for a row, and renews the fast path. */
static void prepare_row(struct writer *writer, struct cpu *cpu, uint64_t time)
{
	const struct sched *sched = group_state(writer, GROUP_SCHED);
	struct sched_cpu *rq = cpu_state(cpu, GROUP_SCHED);

	advance_load(writer, time);
	bundle_of(writer, cpu);
	if (!sched->shows_waits)
		rq->fast_until = sched->next_load_time;
}

/* Perfetto's switch has only a priority. So a counter gives the policy, just before the switch. */
static COLD void show_policy(struct writer *writer, struct task *task, uint64_t time, uint16_t bits)
{
	struct sched_task *state = sched_task_of(writer, task);
	struct counter counter = { .track = state->policy_track, .sequence = SEQUENCE_DERIVED };

	if (!thread_track(writer, time, task))
		return;
	if (!counter.track)
		counter = counter_add(&writer->tracks, SEQUENCE_DERIVED, time, task->track,
				      UNIT_NONE, POLICY_TRACK);
	counter_set(&writer->tracks, &counter, time - 1, bits >> RS_POLICY_SHIFT);
	state->policy_track = counter.track;
	state->policy_bits = bits;
}

static NOINLINE void handle_switch_slowly(struct writer *writer, struct cpu *cpu,
					  const struct event *event)
{
	const struct sched *sched = group_state(writer, GROUP_SCHED);
	const struct sched_cpu *rq = cpu_state(cpu, GROUP_SCHED);
	struct rs_switch fields = *(const struct rs_switch *)event->fields;
	struct task *prev = rq->current, *next;
	const bool is_woken = switch_leaves_waking(&fields) &&
			      sched_task_of(writer, prev)->presence == WOKEN_ON_CPU;
	const uint16_t policy_bits = fields.prev_state & RS_POLICY_BITS;

	fields.prev_state &= ~(RS_STATE_IS_WAKING | RS_POLICY_BITS);
	if (sched->shows_waits)
		update_waits_at_switch(writer, cpu, event, is_woken);
	prepare_row(writer, cpu, event->time);
	next = tasks_get(&writer->tasks, fields.next_tid);
	/* A task's first row cannot take the fast path, since no bundle has its name. */
	sched_task_of(writer, next)->may_have_run = true;
	if (policy_bits != sched_task_of(writer, next)->policy_bits)
		show_policy(writer, next, event->time, policy_bits);
	add_switch(writer, cpu, event->time, &fields, next);
	if (is_woken && prev != next)
		repeat_waking(writer, prev, event->time);
}

static HOT void handle_switch(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	struct rs_switch fields = *(const struct rs_switch *)event->fields;
	struct task *next = tasks_cached(&writer->tasks, fields.next_tid);

	/* This clears the bits of the policy, unless that has changed. */
	fields.prev_state ^= sched_task_of(writer, next)->policy_bits;
	if (likely(fields.prev_state < RS_STATE_IS_WAKING &&
		   can_take_fast_path(writer, cpu, event, fields.next_tid, RS_SWITCH)))
		add_switch(writer, cpu, event->time, &fields, next);
	else
		handle_switch_slowly(writer, cpu, event);
}

static NOINLINE void handle_waking_slowly(struct writer *writer, struct cpu *cpu,
					  const struct event *event)
{
	const struct sched *sched = group_state(writer, GROUP_SCHED);
	const struct rs_waking *waking = event->fields;
	struct sched_task *state;
	struct task *task;

	if (!is_ready_for_row(cpu, event->time, RS_WAKING)) {
		if (sched->shows_waits)
			update_waits_at_waking(writer, cpu, event);
		prepare_row(writer, cpu, event->time);
	}
	task = tasks_get(&writer->tasks, waking->tid);
	state = sched_task_of(writer, task);
	state->may_have_run = true;
	if (likely(state->presence == OFF_CPU)) {
		enqueue(writer, task, waking->cpu);
	} else if (event->tid != task->tid) {
		state->presence = WOKEN_ON_CPU;
		state->early = (struct early_waking){ *waking, event->tid, cpu->number };
	}
	bundle_add_waking(cpu->bundle, event->time, task, waking);
}

static HOT void handle_waking(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_waking *waking = event->fields;
	struct task *task = tasks_cached(&writer->tasks, waking->tid);

	if (unlikely(!can_take_fast_path(writer, cpu, event, waking->tid, RS_WAKING) ||
		     sched_task_of(writer, task)->presence != OFF_CPU)) {
		handle_waking_slowly(writer, cpu, event);
		return;
	}
	bundle_add_waking(cpu->bundle, event->time, task, waking);
	enqueue(writer, task, waking->cpu);
}

static void handle_migration(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_migration *migration = event->fields;
	struct task *task = tasks_get(&writer->tasks, migration->tid);
	struct sched_task *state = sched_task_of(writer, task);
	uint8_t *to = ftrace_begin(writer, cpu, event, FTRACE_EVENT_SCHED_MIGRATE_TASK);

	to = wire_task_name(to, SCHED_MIGRATE_TASK_COMM, task);
	to = wire_number(to, SCHED_MIGRATE_TASK_PID, task->tid);
	to = wire_number(to, SCHED_MIGRATE_TASK_PRIO, (uint64_t)migration->prio);
	to = wire_number(to, SCHED_MIGRATE_TASK_ORIG_CPU, migration->from_cpu);
	to = wire_number(to, SCHED_MIGRATE_TASK_DEST_CPU, migration->to_cpu);
	ftrace_end(cpu, to);
	if (state->queued_on)
		state->queued_on = migration->to_cpu + 1u;
}

/* Writes a switch that the kernel did not report, to keep Perfetto's thread states right. */
static void add_synthetic_switch(struct writer *writer, struct cpu *cpu, uint64_t time,
				 uint32_t prev_state, struct task *next, int prio)
{
	const struct rs_switch fields = { next->tid, (int16_t)prio, (uint16_t)prev_state };

	advance_load(writer, time);
	bundle_add_switch(bundle_of(writer, cpu), time, next, &fields);
	set_current(writer, cpu, next);
}

/*
 * Perfetto has no "unknown" state, and only a switch ends a thread's wait for a CPU. So each thread
 * that is queued on this CPU runs for no time at all, and then sleeps. Otherwise the gap would read
 * as its wakeup latency.
 */
static void drain_run_queue(struct writer *writer, struct cpu *cpu, uint64_t time)
{
	map_for_each(&writer->tasks.by_tid, entry) {
		struct task *task = entry->pointer;

		if (sched_task_of(writer, task)->queued_on == cpu->number + 1)
			add_synthetic_switch(writer, cpu, time, STATE_SLEEPING, task, DEFAULT_PRIO);
	}
}

/* Shows the CPU as idle during a gap, so that no thread is charged with its time. */
static void sched_cpu_gap_begin(struct writer *writer, struct cpu *cpu, const struct gap *gap)
{
	struct sched *sched = group_state(writer, GROUP_SCHED);
	struct sched_cpu *rq = cpu_state(cpu, GROUP_SCHED);
	uint32_t prev_state = STATE_SLEEPING;

	if (!gap_affects(gap, RS_TIER_SCHED) || !writer_has(writer, RS_SWITCH))
		return;
	rq->suspended = rq->current;
	if (gap->cause == GAP_LOSS || gap->cause == GAP_SUSPEND)
		drain_run_queue(writer, cpu, gap->time);
	if (gap->cause == GAP_STOP) {
		/* CPUs stop one by one, so any later count would leave out this one's thread. */
		advance_load(writer, gap->time);
		sched->next_load_time = UINT64_MAX;
		sched->has_stopped = true;
		prev_state = STATE_RUNNABLE;
	}
	if (rq->current->tid)
		add_synthetic_switch(writer, cpu, gap->time, prev_state, writer->tasks.idle,
				     DEFAULT_PRIO);
}

/* Switches to the thread that is on the CPU as it starts, or starts again, to record. */
static void sched_cpu_gap_end(struct writer *writer, struct cpu *cpu, const struct gap *gap)
{
	struct sched_cpu *rq = cpu_state(cpu, GROUP_SCHED);
	struct task *current;

	if (!gap_affects(gap, RS_TIER_SCHED))
		return;
	if (gap->tid == GAP_TID_UNKNOWN) {
		/* A switch since the suspend began has told what runs here. */
		if (rq->current->tid || !rq->suspended)
			return;
		current = rq->suspended;
	} else {
		current = tasks_get(&writer->tasks, gap->tid);
	}
	sched_task_of(writer, current)->may_have_run = true;
	if (!writer_has(writer, RS_SWITCH))
		return;
	advance_load(writer, gap->time);
	if (!rq->has_switched) {
		bundle_add_first_switch(bundle_of(writer, cpu), gap->time, writer->tasks.idle,
					current, gap->prio);
		set_current(writer, cpu, current);
		rq->has_switched = true;
		return;
	}
	/* Other CPUs have queued threads here during a loss, and those may have run unseen. */
	if (cpu->state.dropped_below > RS_TIER_SCHED)
		drain_run_queue(writer, cpu, gap->time);
	if (rq->current != current)
		add_synthetic_switch(writer, cpu, gap->time, STATE_SLEEPING, current, gap->prio);
}

/* A wait outlasts a loss of callstacks, but not a loss of wakings. */
static void sched_task_gap_begin(struct writer *writer, struct task *task, const struct gap *gap)
{
	if (!gap_affects(gap, RS_TIER_SCHED))
		return;
	end_wait(writer, task,
		 (struct wait_end){ .time = gap->time, .cpu = writer->cpus[0], .is_cut = true });
	if (gap->cause == GAP_LOSS)
		sched_task_of(writer, task)->may_have_run = true;
}

static void handle_task_blocked(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_blocked *blocked = event->fields;
	struct task *task = tasks_find(&writer->tasks, blocked->tid);

	if (task)
		sched_task_of(writer, task)->was_found_blocked = true;
}

/* Perfetto learns a thread's state only from a switch, so it has none for one that is stuck. */
static void show_stuck_tasks(struct writer *writer, uint64_t time)
{
	if (time < writer->info.start_time + MIN_BLOCKED_NS)
		return;
	map_for_each(&writer->tasks.by_tid, entry) {
		struct task *task = entry->pointer;
		struct sched_task *state = sched_task_of(writer, task);
		struct te_builder builder;

		if (!state->was_found_blocked || state->may_have_run ||
		    !thread_track(writer, time, task))
			continue;
		state->was_found_blocked = false;
		builder = te_open(&writer->tracks, SEQUENCE_RECORDED, time, task->track, TE_INSTANT,
				  STR_UNINTERRUPTIBLE);
		te_int(&builder, STR_WAIT_NS, (int64_t)(time - writer->info.start_time));
		te_close(&builder);
	}
}

static void sched_flush(struct writer *writer, uint64_t time)
{
	const struct sched *sched = group_state(writer, GROUP_SCHED);

	if (writer_has(writer, RS_SWITCH))
		advance_load(writer, time);
	if (sched->has_stopped)
		show_stuck_tasks(writer, time);
}

static void sched_task_new(struct writer *writer, struct cpu *cpu, struct task *task, uint64_t time)
{
	if (!writer_has(writer, RS_SWITCH))
		return;
	advance_load(writer, time);
	if (sched_task_of(writer, task)->presence == OFF_CPU)
		enqueue(writer, task, cpu->number);
}

/* The thread stays on its CPU as it changes its tid, but to Perfetto it becomes another thread. */
static void sched_task_change_tid(struct writer *writer, struct cpu *cpu, struct task *former,
				  struct task *task, uint64_t time)
{
	const struct sched_cpu *rq = cpu_state(cpu, GROUP_SCHED);

	if (rq->current == former)
		add_synthetic_switch(writer, cpu, time, STATE_DEAD, task, DEFAULT_PRIO);
}

/* If its last switch was lost, the task is still queued or current somewhere. */
static void sched_task_free(struct writer *writer, struct task *task, uint64_t time)
{
	if (writer_has(writer, RS_SWITCH))
		advance_load(writer, time);
	dequeue(writer, sched_task_of(writer, task));
	for (uint32_t cpu = 0; cpu < writer->info.cpu_limit; cpu++) {
		struct sched_cpu *rq = cpu_state(writer->cpus[cpu], GROUP_SCHED);

		if (rq->suspended == task)
			rq->suspended = NULL;
		if (rq->current == task)
			set_current(writer, writer->cpus[cpu], writer->tasks.idle);
	}
}

static void sched_task_destroy(struct writer *writer, struct task *task)
{
	free(sched_task_of(writer, task)->waits.stack);
}

static void sched_init(struct writer *writer)
{
	const uint32_t wait_kinds = 1u << RS_STACK_OFFCPU | 1u << RS_STACK_WAKER;
	struct sched *sched = group_state(writer, GROUP_SCHED);

	sched->shows_waits = writer->info.stack_kinds & wait_kinds;
	for (uint32_t cpu = 0; cpu < writer->info.cpu_limit; cpu++) {
		struct sched_cpu *rq = cpu_state(writer->cpus[cpu], GROUP_SCHED);

		rq->current = writer->tasks.idle;
	}
}

static const struct event_handler handlers[] = {
	{ RS_SWITCH, handle_switch },
	{ RS_WAKING, handle_waking },
	{ RS_MIGRATION, handle_migration },
	{ RS_TASK_BLOCKED, handle_task_blocked },
	{ 0 },
};

const struct writer_group sched_group = {
	.handlers = handlers,
	.state_size = sizeof(struct sched),
	.cpu_state_size = sizeof(struct sched_cpu),
	.task_state_size = sizeof(struct sched_task),
	.init = sched_init,
	.flush = sched_flush,
	.cpu_gap_begin = sched_cpu_gap_begin,
	.cpu_gap_end = sched_cpu_gap_end,
	.task_gap_begin = sched_task_gap_begin,
	.task_new = sched_task_new,
	.task_change_tid = sched_task_change_tid,
	.task_free = sched_task_free,
	.task_destroy = sched_task_destroy,
};
