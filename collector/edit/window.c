// SPDX-License-Identifier: MIT
#include "edit/window.h"

#include <stdlib.h>

#include "reader/fields.h"
#include "analysis/slices.h"

#define MAX_KEPT_DESCRIPTION 1024
#define STATE_LEFT_RUNNABLE 0

/* In the ->data of a process's first thread: what is only said when it changes. */
struct process {
	uint32_t parent;
	uint64_t memory[SMALL_FIELDS];
	size_t size;
	char description[MAX_KEPT_DESCRIPTION];
};

struct cutter {
	struct copier *copier;
	struct source *source;
	struct timeline *timeline;
	uint64_t *frequencies; /* by CPU */
};

static struct process *process_of(struct timeline *timeline, uint32_t pid)
{
	struct thread *thread = timeline_thread(timeline, pid);

	if (!thread->data)
		thread->data = xcalloc(1, sizeof(struct process));
	return thread->data;
}

static void remember(struct cutter *cutter, const struct item *item)
{
	const struct fields fields = fields_of(
		item->kind == ITEM_KERNEL || item->kind >= ITEM_PROCESS ? item->body : text_of(""));
	struct process *process;
	struct track_event te;

	if (item->kind == ITEM_PROCESS && item->body.size <= MAX_KEPT_DESCRIPTION) {
		process = process_of(cutter->timeline, item->tid);
		process->parent = (uint32_t)fields.value[PROCESS_TREE_PROCESS_PPID];
		process->size = item->body.size;
		memcpy(process->description, item->body.start, process->size);
	} else if (item->kind == ITEM_MEMORY) {
		for (uint32_t number = 0; number < SMALL_FIELDS; number++)
			if (fields_have(&fields, number))
				process_of(cutter->timeline, item->tid)->memory[number] =
					fields.value[number];
	} else if (item->kind == ITEM_MARK && item->mark_type == TE_COUNTER) {
		item_track_event(item, &te);
		*copied_track(item->track) = (struct copied_track){ 0, true, item->is_derived,
								    te.value };
	} else if (item->kind == ITEM_KERNEL && item->number == FTRACE_EVENT_CPU_FREQUENCY &&
		   fields.value[CPU_FREQUENCY_CPU_ID] < MAX_CPUS) {
		cutter->frequencies[fields.value[CPU_FREQUENCY_CPU_ID]] =
			fields.value[CPU_FREQUENCY_STATE];
	} else if (item->kind == ITEM_KERNEL && item->number == FTRACE_EVENT_TASK_NEWTASK) {
		process_of(cutter->timeline, (uint32_t)fields.value[TASK_NEWTASK_PID])->parent =
			timeline_thread(cutter->timeline, item->tid)->pid;
	}
}

static void say(struct cutter *cutter, struct item item, const uint8_t *body, const uint8_t *end)
{
	item.body = (struct text){ (const char *)body, (size_t)(end - body) };
	copier_take(cutter->copier, cutter->source, &item);
}

static bool is_alive(const struct timeline *timeline, const struct thread *thread)
{
	return map_find(&timeline->alive, thread->tid)->pointer == thread;
}

static void introduce_process(struct cutter *cutter, const struct thread *thread, uint64_t time)
{
	const struct process *process = process_of(cutter->timeline, thread->tid);
	uint8_t body[MAX_KEPT_DESCRIPTION + 128], *to = body;
	const struct item item = { .time = time, .tid = thread->tid, .kind = ITEM_PROCESS };
	struct field field = { .rest = { process->description, process->size } };

	to = wire_number(to, PROCESS_TREE_PROCESS_PID, thread->tid);
	/* Or Perfetto would make up a process, with no name, for a parent that has gone. */
	to = wire_number(
		to, PROCESS_TREE_PROCESS_PPID,
		map_find(&cutter->timeline->alive, process->parent)->key ? process->parent : 0);
	if (!process->size)
		to = wire_number(wire_string(to, PROCESS_TREE_PROCESS_CMDLINE, thread->name),
				 PROCESS_TREE_PROCESS_UID, 0);
	for (const char *start = field.rest.start; field_next(&field); start = field.rest.start)
		if (field.number > PROCESS_TREE_PROCESS_PPID)
			to = mempcpy(to, start, (size_t)(field.rest.start - start));
	say(cutter, item, body, to);

	to = body;
	for (uint32_t number = 1; number < SMALL_FIELDS; number++)
		if (process->memory[number])
			to = wire_number(to, number, process->memory[number]);
	if (process->memory[PROCESS_STATS_PROCESS_VM_RSS_KB])
		say(cutter, (struct item){ .time = time, .tid = thread->tid, .kind = ITEM_MEMORY },
		    body, to);
}

static void introduce_threads(struct cutter *cutter, uint64_t time)
{
	const struct timeline *timeline = cutter->timeline;
	uint8_t body[MAX_THREAD_NAME + 32];

	for (size_t i = 0; i < timeline->thread_count; i++) {
		const struct thread *thread = timeline->threads[i];

		if (!is_alive(timeline, thread) || !thread->pid)
			continue;
		if (thread->pid == thread->tid)
			introduce_process(cutter, thread, time);
		say(cutter, (struct item){ .time = time, .tid = thread->tid, .kind = ITEM_THREAD },
		    body,
		    wire_number(wire_string(wire_number(body, PROCESS_TREE_THREAD_TID, thread->tid),
					    PROCESS_TREE_THREAD_NAME, thread->name),
				PROCESS_TREE_THREAD_TGID, thread->pid));
	}
}

static void switch_to(struct cutter *cutter, uint64_t time, uint32_t cpu,
		      const struct thread *thread)
{
	copier_take(cutter->copier, cutter->source,
		    &(struct item){ .time = time,
				    .cpu = (uint16_t)cpu,
				    .kind = ITEM_SWITCH,
				    .body = text_of(thread->name),
				    .subject = thread->tid,
				    .prio = cutter->timeline->cpus[cpu].prio,
				    .state = STATE_LEFT_RUNNABLE });
}

static void say_kernel(struct cutter *cutter, uint64_t time, uint32_t cpu, uint32_t number,
		       const uint8_t *body, const uint8_t *end)
{
	say(cutter,
	    (struct item){
		    .time = time, .cpu = (uint16_t)cpu, .kind = ITEM_KERNEL, .number = number },
	    body, end);
}

static void open_window(struct cutter *cutter, uint64_t time)
{
	struct timeline *timeline = cutter->timeline;
	struct track_event te;
	uint8_t body[32];

	introduce_threads(cutter, time);
	for (uint32_t cpu = 0; cpu < timeline->cpu_limit; cpu++) {
		if (timeline->cpus[cpu].running)
			switch_to(cutter, time, cpu, timeline->cpus[cpu].running);
		if (cutter->frequencies[cpu])
			say_kernel(cutter, time, cpu, FTRACE_EVENT_CPU_FREQUENCY, body,
				   wire_number(wire_number(body, CPU_FREQUENCY_STATE,
							   cutter->frequencies[cpu]),
					       CPU_FREQUENCY_CPU_ID, cpu));
	}
	map_for_each(&timeline->reader.unpacker.tracks, entry) {
		struct track *track = entry->pointer;
		const struct copied_track *copied = copied_track(track);

		track_event_init(&te, TE_COUNTER, text_of(""));
		te.value = copied->value;
		if (copied->has_value &&
		    (!track->pid || map_find(&timeline->alive, track->pid)->key))
			copier_take_track_event(cutter->copier, cutter->source, time, track,
						copied->is_derived, &te);
		for (size_t i = 0; i < MIN(track->depth, MAX_SLICE_DEPTH); i++) {
			open_slice_track_event(&track->open[i], &te);
			track_event_add_flag(&te, STR_CUT);
			copier_take_track_event(cutter->copier, cutter->source, time, track,
						track->open[i].is_derived, &te);
		}
	}
}

static void close_window(struct cutter *cutter, uint64_t time)
{
	struct timeline *timeline = cutter->timeline;
	struct track_event te;
	uint8_t body[32];

	track_event_init(&te, TE_SLICE_END, text_of(""));
	track_event_add_flag(&te, STR_CUT);
	map_for_each(&timeline->reader.unpacker.tracks, entry) {
		struct track *track = entry->pointer;

		for (size_t i = MIN(track->depth, MAX_SLICE_DEPTH); i--;)
			copier_take_track_event(cutter->copier, cutter->source, time, track,
						track->open[i].is_derived, &te);
	}
	for (uint32_t number = 0; number < timeline->cpu_limit; number++) {
		const struct timeline_cpu *cpu = &timeline->cpus[number];

		for (size_t i = cpu->irq_depth; i-- && cpu->irqs[i].start >= timeline->scope.from;)
			say_kernel(cutter, time, number, FTRACE_EVENT_IRQ_HANDLER_EXIT, body,
				   wire_number(body, IRQ_HANDLER_EXIT_RET, 1));
		if (cpu->softirq.start && cpu->softirq.start >= timeline->scope.from)
			say_kernel(cutter, time, number, FTRACE_EVENT_SOFTIRQ_EXIT, body,
				   wire_number(body, SOFTIRQ_EXIT_VEC, cpu->softirq_vector));
		if (cpu->running && cpu->running->tid)
			switch_to(cutter, time, number, &timeline->idle);
	}
}

static bool ends_earlier_irq(const struct timeline *timeline, const struct item *item)
{
	const struct timeline_cpu *cpu = &timeline->cpus[MIN(item->cpu, timeline->cpu_limit - 1)];

	if (item->kind == ITEM_KERNEL && item->number == FTRACE_EVENT_IRQ_HANDLER_EXIT)
		return cpu->irq_depth && cpu->irqs[cpu->irq_depth - 1].start < timeline->scope.from;
	return item->kind == ITEM_KERNEL && item->number == FTRACE_EVENT_SOFTIRQ_EXIT &&
	       cpu->softirq.start < timeline->scope.from;
}

/* A wait is told at its end, which may be long after the window's. Returns false if this is none. */
static bool copy_wait(struct cutter *cutter, const struct item *item)
{
	const struct scope *scope = &cutter->timeline->scope;
	uint64_t start, end = MIN(item->time, scope->to);
	struct track_event te;
	struct annotation *length;

	if (item->kind != ITEM_MARK || item->mark_type != TE_SLICE_END)
		return false;
	item_track_event(item, &te);
	length = (struct annotation *)track_event_find(&te, STR_WAIT_NS);
	if (!length->name.id)
		return false;
	start = MAX(item->time - MIN((uint64_t)length->number, item->time), scope->from);
	if (start >= end)
		return true;
	if (end - start != (uint64_t)length->number && !track_event_has(&te, STR_CUT))
		track_event_add_flag(&te, STR_CUT);
	length->number = (int64_t)(end - start);
	copier_take_track_event(cutter->copier, cutter->source, end, item->track, false, &te);
	return true;
}

void copy_window(struct copier *copier, struct source *source)
{
	struct timeline *timeline = &source->timeline;
	struct cutter cutter = { copier, source, timeline, xcalloc(MAX_CPUS, sizeof(uint64_t)) };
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
	for (; item && has_waits; item = reader_next(&timeline->reader))
		copy_wait(&cutter, item);
	free(cutter.frequencies);
}
