// SPDX-License-Identifier: MIT
/* Follows a trace up to a window, restates what still holds there, and copies the window. */
#include "edit/window.h"

#include <stdlib.h>

#include "analysis/slices.h"
#include "reader/fields.h"

#define MAX_KEPT_DESCRIPTION 1024
/* This holds any message of a few numbers that this file makes. */
#define SMALL_MESSAGE 32
/* The kernel's values for a prev_state and for a handler's result. */
#define TASK_RUNNING 0
#define IRQ_HANDLED 1

/* What a trace says about a process only when it changes. It is in its first thread's ->data. */
struct process {
	uint32_t parent;
	uint64_t memory[SMALL_FIELDS]; /* the last value of each field of ProcessStats.Process */
	size_t description_size;
	char description[MAX_KEPT_DESCRIPTION]; /* its last ProcessTree.Process */
};

struct cutter {
	struct copier *copier;
	struct source *source;
	struct timeline *timeline; /* the source's */
	uint64_t *frequencies; /* by CPU; 0 if it is not known */
};

static struct process *process_of(struct timeline *timeline, uint32_t pid)
{
	struct thread *thread = timeline_thread(timeline, pid);

	if (!thread->data)
		thread->data = xcalloc(1, sizeof(struct process));
	return thread->data;
}

static void remember_process(struct cutter *cutter, const struct item *item)
{
	struct process *process;

	if (item->body.size > MAX_KEPT_DESCRIPTION)
		return;
	process = process_of(cutter->timeline, item->tid);
	process->parent = (uint32_t)fields_of(item->body).value[PROCESS_TREE_PROCESS_PPID];
	process->description_size = item->body.size;
	memcpy(process->description, item->body.start, item->body.size);
}

static void remember_memory(struct cutter *cutter, const struct item *item)
{
	struct process *process = process_of(cutter->timeline, item->tid);
	const struct fields fields = fields_of(item->body);

	for (uint32_t number = 0; number < SMALL_FIELDS; number++)
		if (fields_have(&fields, number))
			process->memory[number] = fields.value[number];
}

static void remember_counter(const struct item *item)
{
	struct copied_track *copied = copied_track(item->track);
	struct track_event te;

	item_track_event(item, &te);
	copied->has_value = true;
	copied->is_derived = item->is_derived;
	copied->value = te.value;
}

static void remember_frequency(struct cutter *cutter, const struct item *item)
{
	const struct fields fields = fields_of(item->body);
	const uint64_t cpu = fields.value[CPU_FREQUENCY_CPU_ID];

	if (cpu < MAX_CPUS)
		cutter->frequencies[cpu] = fields.value[CPU_FREQUENCY_STATE];
}

static void remember_parent(struct cutter *cutter, const struct item *item)
{
	const uint32_t child = (uint32_t)fields_of(item->body).value[TASK_NEWTASK_PID];
	const uint32_t parent = timeline_thread(cutter->timeline, item->tid)->pid;

	process_of(cutter->timeline, child)->parent = parent;
}

/* Keeps what an item before the window says, if the timeline does not and it may still hold. */
static void remember(struct cutter *cutter, const struct item *item)
{
	if (item->kind == ITEM_PROCESS)
		remember_process(cutter, item);
	else if (item->kind == ITEM_MEMORY)
		remember_memory(cutter, item);
	else if (item->kind == ITEM_TRACK_EVENT && item->te_type == TE_COUNTER)
		remember_counter(item);
	else if (item_is_ftrace(item, FTRACE_EVENT_CPU_FREQUENCY))
		remember_frequency(cutter, item);
	else if (item_is_ftrace(item, FTRACE_EVENT_TASK_NEWTASK))
		remember_parent(cutter, item);
}

/* Gives the copier an item that the source lacks. Its message runs from @body to @end. */
static void emit(struct cutter *cutter, struct item item, const uint8_t *body, const uint8_t *end)
{
	item.body = (struct text){ (const char *)body, (size_t)(end - body) };
	copier_take(cutter->copier, cutter->source, &item);
}

static void emit_ftrace(struct cutter *cutter, uint64_t time, uint32_t cpu, uint32_t type,
			const uint8_t *body, const uint8_t *end)
{
	const struct item item = {
		.time = time,
		.cpu = (uint16_t)cpu,
		.kind = ITEM_FTRACE,
		.ftrace_type = type,
	};

	emit(cutter, item, body, end);
}

static void emit_switch(struct cutter *cutter, uint64_t time, uint32_t cpu,
			const struct thread *next)
{
	const struct item item = {
		.time = time,
		.cpu = (uint16_t)cpu,
		.kind = ITEM_SWITCH,
		.body = text_of(next->name),
		.target_tid = next->tid,
		.prio = cutter->timeline->cpus[cpu].prio,
		.prev_state = TASK_RUNNING,
	};

	copier_take(cutter->copier, cutter->source, &item);
}

/* Returns the thread that has @tid at this point of the trace, or NULL. */
static const struct thread *find_alive(const struct timeline *timeline, uint32_t tid)
{
	return map_find(&timeline->alive, tid)->pointer;
}

static void restate_process(struct cutter *cutter, const struct thread *leader, uint64_t time)
{
	const struct item item = { .time = time, .tid = leader->tid, .kind = ITEM_PROCESS };
	const struct process *process = process_of(cutter->timeline, leader->tid);
	struct field field = { .rest = { process->description, process->description_size } };
	uint8_t body[MAX_KEPT_DESCRIPTION + MAX_THREAD_NAME + SMALL_MESSAGE], *to = body;
	uint32_t parent = process->parent;

	/* Perfetto would make up a nameless process for a parent that has exited. */
	if (!find_alive(cutter->timeline, parent))
		parent = 0;
	to = wire_number(to, PROCESS_TREE_PROCESS_PID, leader->tid);
	to = wire_number(to, PROCESS_TREE_PROCESS_PPID, parent);
	if (!process->description_size) {
		to = wire_string(to, PROCESS_TREE_PROCESS_CMDLINE, leader->name);
		to = wire_number(to, PROCESS_TREE_PROCESS_UID, 0);
	}
	/* The other fields are copied byte for byte. */
	for (const char *start = field.rest.start; field_next(&field); start = field.rest.start)
		if (field.number > PROCESS_TREE_PROCESS_PPID)
			to = mempcpy(to, start, (size_t)(field.rest.start - start));
	emit(cutter, item, body, to);
}

static void restate_memory(struct cutter *cutter, const struct thread *leader, uint64_t time)
{
	const struct item item = { .time = time, .tid = leader->tid, .kind = ITEM_MEMORY };
	const struct process *process = process_of(cutter->timeline, leader->tid);
	uint8_t body[SMALL_FIELDS * (1 + WIRE_MAX_VARINT)], *to = body;

	if (!process->memory[PROCESS_STATS_PROCESS_VM_RSS_KB])
		return;
	for (uint32_t number = 1; number < SMALL_FIELDS; number++)
		if (process->memory[number])
			to = wire_number(to, number, process->memory[number]);
	emit(cutter, item, body, to);
}

static void restate_thread(struct cutter *cutter, const struct thread *thread, uint64_t time)
{
	const struct item item = { .time = time, .tid = thread->tid, .kind = ITEM_THREAD };
	uint8_t body[MAX_THREAD_NAME + SMALL_MESSAGE], *to = body;

	if (thread->pid == thread->tid) {
		restate_process(cutter, thread, time);
		restate_memory(cutter, thread, time);
	}
	to = wire_number(to, PROCESS_TREE_THREAD_TID, thread->tid);
	to = wire_string(to, PROCESS_TREE_THREAD_NAME, thread->name);
	to = wire_number(to, PROCESS_TREE_THREAD_TGID, thread->pid);
	emit(cutter, item, body, to);
}

/* Restates what runs on @cpu, and at what frequency. */
static void restate_cpu(struct cutter *cutter, uint32_t cpu, uint64_t time)
{
	const struct thread *running = cutter->timeline->cpus[cpu].running;
	uint8_t body[SMALL_MESSAGE], *to = body;

	if (running)
		emit_switch(cutter, time, cpu, running);
	if (!cutter->frequencies[cpu])
		return;
	to = wire_number(to, CPU_FREQUENCY_STATE, cutter->frequencies[cpu]);
	to = wire_number(to, CPU_FREQUENCY_CPU_ID, cpu);
	emit_ftrace(cutter, time, cpu, FTRACE_EVENT_CPU_FREQUENCY, body, to);
}

/* Restates a counter's value, unless its process has exited; and begins each open slice again. */
static void restate_track(struct cutter *cutter, struct track *track, uint64_t time)
{
	const struct copied_track *copied = copied_track(track);
	struct track_event te;

	if (copied->has_value && (!track->pid || find_alive(cutter->timeline, track->pid))) {
		track_event_init(&te, TE_COUNTER, text_of(""));
		te.value = copied->value;
		copier_take_track_event(cutter->copier, cutter->source, time, track,
					copied->is_derived, &te);
	}
	for (size_t i = 0; i < open_slice_count(track); i++) {
		open_slice_track_event(&track->open[i], &te);
		track_event_add_flag(&te, STR_CUT);
		copier_take_track_event(cutter->copier, cutter->source, time, track,
					track->open[i].is_derived, &te);
	}
}

static void open_window(struct cutter *cutter, uint64_t time)
{
	const struct timeline *timeline = cutter->timeline;

	for (size_t i = 0; i < timeline->thread_count; i++) {
		const struct thread *thread = timeline->threads[i];

		if (thread->pid && find_alive(timeline, thread->tid) == thread)
			restate_thread(cutter, thread, time);
	}
	for (uint32_t cpu = 0; cpu < timeline->cpu_limit; cpu++)
		restate_cpu(cutter, cpu, time);
	map_for_each(&timeline->reader.unpacker.tracks, entry)
		restate_track(cutter, entry->pointer, time);
}

/* Ends the interrupts that began on a CPU within the window, and switches it to idle. */
static void close_cpu(struct cutter *cutter, uint32_t number, uint64_t time)
{
	const struct timeline *timeline = cutter->timeline;
	const struct timeline_cpu *cpu = &timeline->cpus[number];
	uint8_t body[SMALL_MESSAGE];

	for (size_t i = cpu->irq_depth; i > 0 && cpu->irqs[i - 1].start >= timeline->scope.from;
	     i--)
		emit_ftrace(cutter, time, number, FTRACE_EVENT_IRQ_HANDLER_EXIT, body,
			    wire_number(body, IRQ_HANDLER_EXIT_RET, IRQ_HANDLED));
	if (cpu->softirq.start && cpu->softirq.start >= timeline->scope.from)
		emit_ftrace(cutter, time, number, FTRACE_EVENT_SOFTIRQ_EXIT, body,
			    wire_number(body, SOFTIRQ_EXIT_VEC, cpu->softirq_progress.vector));
	if (cpu->running && cpu->running->tid)
		emit_switch(cutter, time, number, &timeline->idle);
}

static void close_window(struct cutter *cutter, uint64_t time)
{
	const struct timeline *timeline = cutter->timeline;
	struct track_event te;

	track_event_init(&te, TE_SLICE_END, text_of(""));
	track_event_add_flag(&te, STR_CUT);
	map_for_each(&timeline->reader.unpacker.tracks, entry) {
		struct track *track = entry->pointer;

		for (size_t i = open_slice_count(track); i > 0; i--)
			copier_take_track_event(cutter->copier, cutter->source, time, track,
						track->open[i - 1].is_derived, &te);
	}
	for (uint32_t cpu = 0; cpu < timeline->cpu_limit; cpu++)
		close_cpu(cutter, cpu, time);
}

/* Returns whether @item ends an interrupt that began before the window, and so is not in it. */
static bool ends_earlier_irq(const struct timeline *timeline, const struct item *item)
{
	const struct timeline_cpu *cpu = &timeline->cpus[MIN(item->cpu, timeline->cpu_limit - 1)];

	if (item_is_ftrace(item, FTRACE_EVENT_IRQ_HANDLER_EXIT))
		return cpu->irq_depth && cpu->irqs[cpu->irq_depth - 1].start < timeline->scope.from;
	if (item_is_ftrace(item, FTRACE_EVENT_SOFTIRQ_EXIT))
		return cpu->softirq.start < timeline->scope.from;
	return false;
}

/* If @item is the end of a wait, copies the part of it within the window and returns true. */
static bool copy_wait(struct cutter *cutter, const struct item *item)
{
	const struct scope *scope = &cutter->timeline->scope;
	uint64_t length, start, end;
	struct annotation *wait_ns;
	struct track_event te;

	if (item->kind != ITEM_TRACK_EVENT || item->te_type != TE_SLICE_END)
		return false;
	item_track_event(item, &te);
	if (!track_event_has(&te, STR_WAIT_NS))
		return false;

	wait_ns = (struct annotation *)track_event_find(&te, STR_WAIT_NS);
	length = (uint64_t)wait_ns->number;
	start = MAX(item->time - MIN(length, item->time), scope->from);
	end = MIN(item->time, scope->to);
	if (start >= end)
		return true;
	if (end - start != length && !track_event_has(&te, STR_CUT))
		track_event_add_flag(&te, STR_CUT);
	wait_ns->number = (int64_t)(end - start);
	te.weight = (double)(end - start);
	copier_take_track_event(cutter->copier, cutter->source, end, item->track, false, &te);
	return true;
}

void copy_window(struct copier *copier, struct source *source)
{
	struct timeline *timeline = &source->timeline;
	struct cutter cutter = {
		.copier = copier,
		.source = source,
		.timeline = timeline,
		.frequencies = xcalloc(MAX_CPUS, sizeof(uint64_t)),
	};
	const bool has_waits = timeline_metadata(timeline)->info.stack_kinds &
			       (1u << RS_STACK_OFFCPU | 1u << RS_STACK_WAKER);
	const struct item *item = reader_next(&timeline->reader);

	for (; item && item->time < timeline->scope.from; item = reader_next(&timeline->reader)) {
		timeline_take(timeline, item);
		remember(&cutter, item);
	}
	if (timeline->scope.from)
		open_window(&cutter, timeline->scope.from);

	for (; item && item->time < timeline->scope.to; item = reader_next(&timeline->reader)) {
		if (!ends_earlier_irq(timeline, item) && !copy_wait(&cutter, item))
			copier_take(copier, source, item);
		timeline_take(timeline, item);
	}
	if (item)
		close_window(&cutter, timeline->scope.to);

	/* A wait appears only at its end, which may be long after the window. */
	for (; item && has_waits; item = reader_next(&timeline->reader))
		copy_wait(&cutter, item);
	free(cutter.frequencies);
}
