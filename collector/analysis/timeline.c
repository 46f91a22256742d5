// SPDX-License-Identifier: MIT
#include "analysis/timeline.h"

#include <stdlib.h>

#include "perfetto/constants.h"
#include "perfetto/field_numbers.h"
#include "reader/fields.h"
#include "analysis/slices.h"

enum { LEFT_UNINTERRUPTIBLE = 0x2, LEFT_DEAD = 0x30 };

int timeline_open(struct timeline *timeline, const char *path)
{
	*timeline = (struct timeline){ .scope.to = UINT64_MAX, .idle.name = "swapper" };
	map_init(&timeline->alive);
	if (reader_open(&timeline->reader, path))
		return -1;
	timeline->cpu_limit = MAX(timeline_metadata(timeline)->info.cpu_limit, 1);
	timeline->cpus = xcalloc(timeline->cpu_limit, sizeof(*timeline->cpus));
	return 0;
}

void timeline_close(struct timeline *timeline)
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
	reader_close(&timeline->reader);
}

bool scope_has_task(const struct scope *scope, uint32_t pid, uint32_t tid)
{
	for (size_t i = 0; i < scope->pid_count; i++)
		if (scope->pids[i] == pid || scope->pids[i] == tid)
			return true;
	return !scope->pid_count;
}

static bool is_chosen(const struct timeline *timeline, const struct thread *thread)
{
	return !timeline->scope.pid_count ||
	       (thread && scope_has_task(&timeline->scope, thread->pid, thread->tid));
}

bool timeline_counts(const struct timeline *timeline, const struct thread *thread, uint64_t time)
{
	return time >= timeline->scope.from && time < timeline->scope.to &&
	       is_chosen(timeline, thread);
}

uint64_t timeline_overlap(const struct timeline *timeline, uint64_t start, uint64_t end)
{
	start = MAX(start, timeline->scope.from);
	end = MIN(end, timeline->scope.to);
	return end > start ? end - start : 0;
}

static struct thread *start_thread(struct timeline *timeline, uint32_t tid)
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

	return thread ? thread : tid ? start_thread(timeline, tid) : &timeline->idle;
}

static struct thread *named(struct timeline *timeline, uint32_t tid, struct text name)
{
	struct thread *thread = timeline_thread(timeline, tid);

	if (tid && name.size && !thread->name_is_pinned)
		copy_text(thread->name, sizeof(thread->name), name.start, name.size);
	return thread;
}

static void count_state(struct timeline *timeline, struct thread *thread, uint64_t time)
{
	thread->clocks[thread->state] += time - thread->since;
	if (is_chosen(timeline, thread))
		thread->spent[thread->state] += timeline_overlap(timeline, thread->since, time);
}

static void change_state(struct timeline *timeline, struct thread *thread, uint64_t time,
			 enum thread_state state)
{
	const struct observer *observer = &timeline->observer;

	if (!thread->tid)
		return;
	count_state(timeline, thread, time);
	if (observer->state && thread->state && timeline_counts(timeline, thread, thread->since))
		observer->state(observer->context, thread, time - thread->since);
	thread->state = state;
	thread->since = time;
	thread->was_woken = thread->was_preempted = false;
}

static void count_cpu_time(struct timeline *timeline, struct timeline_cpu *cpu, uint64_t time)
{
	if (cpu->since && (!cpu->running->tid || is_chosen(timeline, cpu->running)))
		cpu->counts[cpu->running->tid ? CPU_BUSY_NS : CPU_IDLE_NS] +=
			timeline_overlap(timeline, cpu->since, time);
}

static enum thread_state state_after(const struct thread *thread, uint32_t left)
{
	if (!(left & ~RS_STATE_PREEMPTED))
		return STATE_READY;
	if (left & LEFT_DEAD)
		return STATE_UNKNOWN;
	if (left & LEFT_UNINTERRUPTIBLE)
		return STATE_IN_IO;
	return thread->is_in_futex ? STATE_ON_FUTEX : STATE_ASLEEP;
}

static void take_switch(struct timeline *timeline, const struct item *item)
{
	struct timeline_cpu *cpu = &timeline->cpus[item->cpu];
	struct thread *prev = timeline_owner(timeline, item),
		      *next = named(timeline, item->subject, item->body);
	const enum thread_state state = prev ? state_after(prev, item->state) : STATE_UNKNOWN;

	count_cpu_time(timeline, cpu, item->time);
	cpu->running = next;
	cpu->prio = item->prio;
	next->cpu = item->cpu;
	/* Perfetto makes nothing of a CPU's first switch, unless that says who leaves. */
	if (!prev)
		return;
	cpu->counts[CPU_SWITCHES] += timeline_counts(timeline, prev, item->time);
	if (cpu->since && timeline_counts(timeline, prev, item->time)) {
		cpu->counts[CPU_PREEMPTIONS] += prev->tid && state == STATE_READY;
		prev->forced += state == STATE_READY;
		prev->voluntary += state != STATE_READY;
	}
	cpu->since = item->time;
	/* Then its switch to this CPU was lost, and with it the end of that state. */
	if (prev->state != STATE_RUNNING)
		prev->state = STATE_UNKNOWN;
	change_state(timeline, prev, item->time, state);
	prev->was_preempted = item->state == RS_STATE_PREEMPTED;
	change_state(timeline, next, item->time, STATE_RUNNING);
}

static void wake(struct timeline *timeline, struct thread *thread, uint64_t time)
{
	/* One that was preempted on its way to sleep is woken too. */
	if (thread->state == STATE_RUNNING ||
	    (thread->state == STATE_READY && !thread->was_preempted))
		return;
	change_state(timeline, thread, time, STATE_READY);
	thread->was_woken = true;
}

static void take_birth(struct timeline *timeline, const struct item *item,
		       const struct fields *fields)
{
	const uint32_t tid = (uint32_t)fields->value[TASK_NEWTASK_PID];
	const uint32_t pid = timeline_thread(timeline, item->tid)->pid;
	struct thread *thread;

	if (!tid)
		return;
	thread = start_thread(timeline, tid);
	if (!(fields->value[TASK_NEWTASK_CLONE_FLAGS] & CLONE_THREAD_FLAG))
		thread->pid = tid;
	else if (pid)
		thread->pid = pid;
	wake(timeline, named(timeline, tid, fields->bytes[TASK_NEWTASK_COMM]), item->time);
}

static void take_kernel(struct timeline *timeline, const struct item *item)
{
	struct fields fields;

	if (item->number != FTRACE_EVENT_TASK_NEWTASK && item->number != FTRACE_EVENT_TASK_RENAME &&
	    item->number != FTRACE_EVENT_SCHED_PROCESS_FREE &&
	    item->number != FTRACE_EVENT_SCHED_MIGRATE_TASK) {
		slices_take_kernel(timeline, item);
		return;
	}
	fields = fields_of(item->body);
	if (item->number == FTRACE_EVENT_TASK_NEWTASK)
		take_birth(timeline, item, &fields);
	else if (item->number == FTRACE_EVENT_TASK_RENAME)
		named(timeline, (uint32_t)fields.value[TASK_RENAME_PID],
		      fields.bytes[TASK_RENAME_NEWCOMM]);
	else if (item->number == FTRACE_EVENT_SCHED_PROCESS_FREE)
		map_remove(&timeline->alive, (uint32_t)fields.value[SCHED_PROCESS_FREE_PID]);
	else if (fields.value[SCHED_MIGRATE_TASK_DEST_CPU] < timeline->cpu_limit &&
		 timeline_counts(timeline,
				 timeline_thread(timeline,
						 (uint32_t)fields.value[SCHED_MIGRATE_TASK_PID]),
				 item->time))
		timeline->cpus[fields.value[SCHED_MIGRATE_TASK_DEST_CPU]].counts[CPU_MIGRATIONS]++;
}

static void take_thread(struct timeline *timeline, const struct item *item)
{
	const struct fields fields = fields_of(item->body);
	struct thread *thread = timeline_thread(timeline, item->tid);

	thread->pid = (uint32_t)fields.value[PROCESS_TREE_THREAD_TGID];
	if (!fields.bytes[PROCESS_TREE_THREAD_NAME].size)
		return;
	thread->name_is_pinned = false;
	named(timeline, item->tid, fields.bytes[PROCESS_TREE_THREAD_NAME])->name_is_pinned = true;
}

struct thread *timeline_owner(struct timeline *timeline, const struct item *item)
{
	struct track *track;

	if (item->is_compact)
		return timeline->cpus[item->cpu].running;
	if (item->kind != ITEM_MARK)
		return timeline_thread(timeline, item->tid);
	track = item->track->parent ? item->track->parent : item->track;
	if (track->tid && !track->thread) {
		track->thread = timeline_thread(timeline, track->tid);
		track->thread->pid = track->thread->pid ? track->thread->pid : track->pid;
	}
	return track->thread;
}

void timeline_take(struct timeline *timeline, const struct item *item)
{
	const struct observer *observer = &timeline->observer;

	/* The file has changed since its survey. */
	if (unlikely(item->kind <= ITEM_KERNEL && item->cpu >= timeline->cpu_limit))
		return;
	if (observer->item && item->time >= timeline->scope.from && item->time < timeline->scope.to)
		observer->item(observer->context, item, timeline_owner(timeline, item));
	if (item->kind <= ITEM_KERNEL)
		timeline->cpus[item->cpu].is_seen = true;

	switch (item->kind) {
	case ITEM_SWITCH:
		take_switch(timeline, item);
		break;
	case ITEM_WAKING:
		wake(timeline, named(timeline, item->subject, item->body), item->time);
		break;
	case ITEM_KERNEL:
		take_kernel(timeline, item);
		break;
	case ITEM_MARK:
		slices_take_mark(timeline, item);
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
}

void timeline_run(struct timeline *timeline)
{
	const uint64_t end = timeline_metadata(timeline)->end;
	const struct item *item;

	while ((item = reader_next(&timeline->reader)))
		timeline_take(timeline, item);
	slices_finish(timeline);
	for (size_t i = 0; i < timeline->thread_count; i++)
		count_state(timeline, timeline->threads[i], end);
	for (uint32_t cpu = 0; cpu < timeline->cpu_limit; cpu++)
		count_cpu_time(timeline, &timeline->cpus[cpu], end);
}
