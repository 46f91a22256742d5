// SPDX-License-Identifier: MIT
/* Follows threads and CPUs through switches, wakeups, births and deaths. slices.c does the rest. */
#include "analysis/timeline.h"

#include <stdlib.h>

#include "analysis/slices.h"
#include "model/priority.h"
#include "model/track_names.h"
#include "perfetto/constants.h"
#include "reader/fields.h"
#include "trace.numbers.h"

/* Bits of sched_switch's prev_state, as the kernel reports them. */
#define TASK_UNINTERRUPTIBLE 0x02
#define EXIT_DEAD 0x10
#define EXIT_ZOMBIE 0x20

/* Sets up all but the reader and the scope. */
static void init_state(struct timeline *timeline)
{
	timeline->idle = (struct thread){ .name = "swapper" };
	timeline->threads = NULL;
	timeline->thread_count = 0;
	map_init(&timeline->alive);
	timeline->cpu_limit = MAX(timeline_metadata(timeline)->info.cpu_limit, 1);
	timeline->cpus = xcalloc(timeline->cpu_limit, sizeof(*timeline->cpus));
}

static void destroy_state(struct timeline *timeline)
{
	slices_destroy(timeline);
	for (size_t i = 0; i < timeline->thread_count; i++) {
		free(timeline->threads[i]->data);
		free(timeline->threads[i]);
	}
	free(timeline->idle.data);
	free((void *)timeline->threads);
	free(timeline->cpus);
	map_destroy(&timeline->alive);
}

int timeline_open_live(struct timeline *timeline, const char *path, const struct live_options *live)
{
	int result;

	*timeline = (struct timeline){ .scope.to = UINT64_MAX };
	map_init(&timeline->named);
	result = reader_open_live(&timeline->reader, path, live);
	init_state(timeline);
	return result;
}

int timeline_open(struct timeline *timeline, const char *path)
{
	return timeline_open_live(timeline, path, NULL);
}

void timeline_close(struct timeline *timeline)
{
	destroy_state(timeline);
	map_destroy(&timeline->named);
	reader_close(&timeline->reader);
}

void timeline_rewind(struct timeline *timeline)
{
	destroy_state(timeline);
	reader_rewind(&timeline->reader);
	init_state(timeline);
}

struct formatted thread_priority(const struct timeline *timeline, const struct thread *thread)
{
	if (!thread->has_run)
		return (struct formatted){ "" };
	if (!timeline_metadata(timeline)->info.has_policies)
		return format_priority(thread->prio, UNKNOWN_POLICY);
	return format_priority(thread->prio, thread->policy);
}

/* A wait for a CPU counts for the CPU that ends it, and a sleep for the one on which it began. */
static bool counts_state_of(const struct timeline *timeline, const struct thread *thread)
{
	return timeline_has_thread(timeline, thread) &&
	       scope_has_cpu(&timeline->scope, thread->cpu);
}

uint64_t timeline_overlap(const struct timeline *timeline, uint64_t start, uint64_t end)
{
	start = MAX(start, timeline->scope.from);
	end = MIN(end, timeline->scope.to);
	if (end <= start)
		return 0;
	return end - start;
}

uint64_t timeline_duration(const struct timeline *timeline)
{
	const struct trace_metadata *metadata = timeline_metadata(timeline);

	return timeline_overlap(timeline, metadata->start, metadata->end);
}

/* Begins a new lifetime of @tid, which replaces any earlier one among the living. */
static struct thread *add_thread(struct timeline *timeline, uint32_t tid)
{
	struct thread *thread = xcalloc(1, sizeof(*thread));

	thread->tid = tid;
	thread->pid = (uint32_t)map_find(&timeline->reader.pids, tid)->number;
	map_insert(&timeline->alive, tid)->pointer = thread;
	timeline->threads = make_room((void *)timeline->threads, timeline->thread_count,
				      sizeof(struct thread *));
	timeline->threads[timeline->thread_count++] = thread;
	return thread;
}

struct thread *timeline_thread(struct timeline *timeline, uint32_t tid)
{
	struct thread *thread = map_find(&timeline->alive, tid)->pointer;

	if (thread)
		return thread;
	if (!tid)
		return &timeline->idle;
	return add_thread(timeline, tid);
}

/* Returns the thread @tid, after giving it the @name that an event has for it. */
static struct thread *name_thread(struct timeline *timeline, uint32_t tid, struct text name)
{
	struct thread *thread = timeline_thread(timeline, tid);

	if (tid && name.size && !thread->name_is_pinned)
		copy_text(thread->name, sizeof(thread->name), name.start, name.size);
	return thread;
}

/* Adds the time from ->since until @time to the totals of the thread's current state. */
static void account_state(struct timeline *timeline, struct thread *thread, uint64_t time)
{
	thread->total_ns[thread->state] += time - thread->since;
	if (counts_state_of(timeline, thread))
		thread->state_ns[thread->state] += timeline_overlap(timeline, thread->since, time);
}

static void change_state(struct timeline *timeline, struct thread *thread, uint64_t time,
			 enum thread_state state)
{
	const struct observer *observer = &timeline->observer;

	if (!thread->tid)
		return;
	account_state(timeline, thread, time);
	if (observer->state && thread->state != STATE_UNKNOWN &&
	    scope_has_time(&timeline->scope, thread->since) && counts_state_of(timeline, thread))
		observer->state(observer->context, thread, time - thread->since);
	thread->state = state;
	thread->since = time;
	thread->was_woken = false;
	thread->was_preempted = false;
}

/* Adds the time from the CPU's last switch until @time to its busy or its idle time. */
static void account_cpu(struct timeline *timeline, struct timeline_cpu *cpu, uint64_t time)
{
	if (!cpu->since)
		return;
	if (!cpu->running->tid)
		cpu->counts[CPU_IDLE_NS] += timeline_overlap(timeline, cpu->since, time);
	else if (timeline_has_thread(timeline, cpu->running))
		cpu->counts[CPU_BUSY_NS] += timeline_overlap(timeline, cpu->since, time);
}

/* Returns the state that @thread enters when it leaves a CPU with @prev_state. */
static enum thread_state state_after_switch(const struct thread *thread, uint32_t prev_state)
{
	if (!(prev_state & ~RS_STATE_PREEMPTED))
		return STATE_RUNNABLE;
	if (prev_state & (EXIT_DEAD | EXIT_ZOMBIE))
		return STATE_UNKNOWN;
	if (prev_state & TASK_UNINTERRUPTIBLE)
		return STATE_UNINTERRUPTIBLE;
	if (thread->is_in_futex)
		return STATE_ON_FUTEX;
	return STATE_SLEEPING;
}

/* Counts a switch away from @prev, which enters @state. */
static void count_switch(struct timeline_cpu *cpu, struct thread *prev, enum thread_state state)
{
	cpu->counts[CPU_SWITCHES]++;
	/* Perfetto gives a thread no end state if it never saw that thread get the CPU. */
	if (!cpu->since)
		return;
	if (state != STATE_RUNNABLE) {
		prev->voluntary_switches++;
	} else if (prev->tid) {
		prev->involuntary_switches++;
		cpu->counts[CPU_PREEMPTIONS]++;
	}
}

/*
 * @thread is about to run, and its last waking came before it had left its CPU. If it seems to have
 * slept since, then that waking was the one, and it has been runnable all along. Our own recordings
 * repeat such a waking, but other tracers' do not.
 */
static void apply_early_waking(struct timeline *timeline, struct thread *thread)
{
	thread->was_woken_early = false;
	/* In a gap, a later waking may have been lost. */
	if (timeline_metadata(timeline)->has_gaps || thread->state < STATE_SLEEPING)
		return;
	thread->state = STATE_RUNNABLE;
	thread->was_woken = true;
}

static void take_switch(struct timeline *timeline, const struct item *item)
{
	struct timeline_cpu *cpu = &timeline->cpus[item->cpu];
	struct thread *prev = timeline_owner(timeline, item);
	struct thread *next = name_thread(timeline, item->target_tid, item->body);
	enum thread_state state;

	account_cpu(timeline, cpu, item->time);
	cpu->running = next;
	cpu->prio = item->prio;
	next->cpu = item->cpu;
	/* Perfetto ignores a CPU's first compact switch, which names no previous task. */
	if (!prev)
		return;

	next->has_run = true;
	next->prio = (int16_t)item->prio;
	prev->cpu = item->cpu;
	state = state_after_switch(prev, item->prev_state);
	if (timeline_in_scope(timeline, prev, item->time) &&
	    scope_has_cpu(&timeline->scope, item->cpu))
		count_switch(cpu, prev, state);
	cpu->since = item->time;
	if (unlikely(cpu->softirq.start || next->paused_softirq.first_start))
		slices_switch_softirq(timeline, item, prev, next);
	/* If the switch to @prev was lost, then so was the end of the state that it was in. */
	if (prev->state != STATE_RUNNING)
		prev->state = STATE_UNKNOWN;
	change_state(timeline, prev, item->time, state);
	prev->was_preempted = item->prev_state == RS_STATE_PREEMPTED;
	if (unlikely(next->was_woken_early))
		apply_early_waking(timeline, next);
	change_state(timeline, next, item->time, STATE_RUNNING);
}

/* Returns the waker in @item, which is a sched_waking or a task_newtask. */
static struct waker waker_of(struct timeline *timeline, const struct item *item)
{
	const struct timeline_cpu *cpu = &timeline->cpus[item->cpu];
	struct waker waker = { .cpu = item->cpu };

	if (item->is_compact) {
		waker.thread = cpu->running;
		waker.irq_context = (uint8_t)item->irq_context;
		return waker;
	}
	waker.thread = timeline_thread(timeline, item->tid);
	/* A plain waking has no flags, so the handlers that are running show its context. */
	if (item->kind == ITEM_WAKING && cpu->irq_depth)
		waker.irq_context |= RS_IN_HARDIRQ;
	if (item->kind == ITEM_WAKING && cpu->softirq.start)
		waker.irq_context |= RS_IN_SOFTIRQ;
	return waker;
}

/* Makes @thread runnable because of @item, unless it is awake already. */
static void wake(struct timeline *timeline, struct thread *thread, const struct item *item)
{
	thread->was_woken_early = thread->state == STATE_RUNNING && thread->cpu != item->cpu;
	if (thread->was_woken_early)
		thread->waker = waker_of(timeline, item);
	if (thread->state == STATE_RUNNING)
		return;
	/* A thread preempted on its way to sleep looks runnable, but gets a real wakeup. */
	if (thread->state == STATE_RUNNABLE && !thread->was_preempted)
		return;
	if (thread->state == STATE_UNKNOWN && item->kind == ITEM_WAKING)
		thread->cpu = (uint16_t)MIN(item->target_cpu, timeline->cpu_limit - 1);
	change_state(timeline, thread, item->time, STATE_RUNNABLE);
	thread->was_woken = true;
	thread->waker = waker_of(timeline, item);
}

static void take_newtask(struct timeline *timeline, const struct item *item)
{
	const struct fields fields = fields_of(item->body);
	const uint32_t tid = (uint32_t)fields.value[TASK_NEWTASK_PID];
	const uint32_t creator_pid = timeline_thread(timeline, item->tid)->pid;
	struct thread *thread;

	if (!tid)
		return;
	thread = add_thread(timeline, tid);
	thread->birth = item->time;
	if (!(fields.value[TASK_NEWTASK_CLONE_FLAGS] & CLONE_THREAD_FLAG))
		thread->pid = tid;
	else if (creator_pid)
		thread->pid = creator_pid;
	name_thread(timeline, tid, fields.bytes[TASK_NEWTASK_COMM]);
	wake(timeline, thread, item);
}

static void take_rename(struct timeline *timeline, const struct item *item)
{
	const struct fields fields = fields_of(item->body);

	name_thread(timeline, (uint32_t)fields.value[TASK_RENAME_PID],
		    fields.bytes[TASK_RENAME_NEWCOMM]);
}

/* A migration counts for the CPU that the thread moves to. */
static void take_migration(struct timeline *timeline, const struct item *item)
{
	const struct fields fields = fields_of(item->body);
	const uint32_t tid = (uint32_t)fields.value[SCHED_MIGRATE_TASK_PID];
	const uint64_t cpu = fields.value[SCHED_MIGRATE_TASK_DEST_CPU];

	if (cpu < timeline->cpu_limit &&
	    timeline_in_scope(timeline, timeline_thread(timeline, tid), item->time))
		timeline->cpus[cpu].counts[CPU_MIGRATIONS]++;
}

static void take_ftrace(struct timeline *timeline, const struct item *item)
{
	switch (item->ftrace_type) {
	case FTRACE_EVENT_TASK_NEWTASK:
		take_newtask(timeline, item);
		break;
	case FTRACE_EVENT_TASK_RENAME:
		take_rename(timeline, item);
		break;
	case FTRACE_EVENT_SCHED_PROCESS_FREE:
		map_remove(&timeline->alive,
			   (uint32_t)fields_of(item->body).value[SCHED_PROCESS_FREE_PID]);
		break;
	case FTRACE_EVENT_SCHED_MIGRATE_TASK:
		take_migration(timeline, item);
		break;
	default:
		slices_take_ftrace(timeline, item);
	}
}

/* Takes a ProcessTree.Thread. Only another of those can change the name that it gives. */
static void take_thread(struct timeline *timeline, const struct item *item)
{
	const struct fields fields = fields_of(item->body);
	const struct text name = fields.bytes[PROCESS_TREE_THREAD_NAME];
	struct thread *thread = timeline_thread(timeline, item->tid);

	thread->pid = (uint32_t)fields.value[PROCESS_TREE_THREAD_TGID];
	if (!name.size)
		return;
	copy_text(thread->name, sizeof(thread->name), name.start, name.size);
	thread->name_is_pinned = true;
}

/* Takes a value of one of the counters that the writer gives a thread. */
static void take_thread_counter(struct timeline *timeline, const struct item *item)
{
	struct thread *thread = timeline_owner(timeline, item);
	struct track_event *te = &timeline->slice.te;
	struct track *track = item->track;
	const int event = pmu_event_find(track->name);
	uint64_t value;

	item_track_event(item, te);
	value = (uint64_t)te->value.number;
	if (!strcmp(track->name, POLICY_TRACK))
		thread->policy = (uint8_t)value;
	if (event < 0)
		return;
	timeline->pmu_events |= 1u << event;
	/* In a merge of one capture's files, each file's total starts again at 0. */
	if (track->has_total && value > track->total &&
	    scope_has_time(&timeline->scope, item->time) && counts_state_of(timeline, thread))
		thread->pmu[event] += value - track->total;
	track->has_total = true;
	track->total = value;
}

struct thread *timeline_owner(struct timeline *timeline, const struct item *item)
{
	struct track *track;

	if (item->is_compact)
		return timeline->cpus[item->cpu].running;
	if (item->kind != ITEM_TRACK_EVENT)
		return timeline_thread(timeline, item->tid);

	/* A track stays with the thread that had its tid at its first event. */
	track = track_root(item->track);
	if (track->tid && !track->thread) {
		track->thread = timeline_thread(timeline, track->tid);
		if (!track->thread->pid)
			track->thread->pid = track->pid;
	}
	return track->thread;
}

void timeline_take(struct timeline *timeline, const struct item *item)
{
	const struct observer *observer = &timeline->observer;
	struct thread *owner = NULL;

	if (item_is_on_cpu(item)) {
		/* This happens only if the file has changed since the reader's first pass. */
		if (unlikely(item->cpu >= timeline->cpu_limit))
			return;
		timeline->cpus[item->cpu].has_events = true;
	}
	if (observer->item && scope_has_time(&timeline->scope, item->time))
		observer->item(observer->context, item, timeline_owner(timeline, item));
	if (observer->taken)
		owner = timeline_owner(timeline, item);

	switch (item->kind) {
	case ITEM_SWITCH:
		take_switch(timeline, item);
		break;
	case ITEM_WAKING:
		wake(timeline, name_thread(timeline, item->target_tid, item->body), item);
		break;
	case ITEM_FTRACE:
		take_ftrace(timeline, item);
		break;
	case ITEM_TRACK_EVENT:
		if (item->te_type == TE_COUNTER && item->is_derived && track_root(item->track)->tid)
			take_thread_counter(timeline, item);
		else
			slices_take_track_event(timeline, item);
		break;
	case ITEM_PROCESS:
		timeline_thread(timeline, item->tid)->pid = item->tid;
		break;
	case ITEM_THREAD:
		take_thread(timeline, item);
		break;
	default:
		break;
	}
	if (observer->taken)
		observer->taken(observer->context, item, owner);
}

void timeline_run(struct timeline *timeline, const struct observer *observer)
{
	const uint64_t end = timeline_metadata(timeline)->end;
	const struct item *item;

	if (observer)
		timeline->observer = *observer;
	while ((item = reader_next(&timeline->reader)))
		timeline_take(timeline, item);
	slices_finish(timeline);
	for (size_t i = 0; i < timeline->thread_count; i++)
		account_state(timeline, timeline->threads[i], end);
	for (uint32_t cpu = 0; cpu < timeline->cpu_limit; cpu++)
		account_cpu(timeline, &timeline->cpus[cpu], end);
}
