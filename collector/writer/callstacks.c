// SPDX-License-Identifier: MIT
#include "writer/callstacks.h"

#include <stdlib.h>

#include "writer/common_tracks.h"

static void handle_mapping(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	if (writer->info.binaries)
		spaces_take(&writer->resolver.spaces, event);
}

/* Adds the @size bytes that lay @offset above the stack pointer to the CPU's copy of a stack. */
static void join_piece(struct cpu *cpu, uint32_t offset, const void *bytes, uint32_t size)
{
	if (!cpu->user_stack)
		cpu->user_stack = xcalloc(RS_MAX_STACK_COPY, 1);
	if (!offset)
		cpu->user_stack_size = 0;
	/* A piece is of no use if one before it was lost. */
	if (offset != cpu->user_stack_size || size > RS_MAX_STACK_COPY - offset)
		return;
	memcpy(cpu->user_stack + offset, bytes, size);
	cpu->user_stack_size += size;
}

/* A copy of the user's stack can be too large for one record, and then comes in pieces. */
static void handle_stack_piece(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_stack_piece *piece = event->fields;

	join_piece(cpu, piece->offset, event->text, event->text_size);
}

/* Puts the earlier pieces before the last, which is all that @raw has and which lay at @offset. */
static NOINLINE void join_last_piece(struct cpu *cpu, struct raw_stack *raw, uint32_t offset)
{
	cpu->user_stack_size = MIN(cpu->user_stack_size, offset);
	join_piece(cpu, offset, raw->copy, raw->fields.copied);
	raw->copy = cpu->user_stack;
	raw->fields.copied = (uint16_t)cpu->user_stack_size;
}

/*
 * Returns where callstacks are held, by kind, in the context of @event. A thread can be interrupted
 * or moved between a callstack and its event, so each context has slots of its own.
 */
static struct raw_stack **slots_of(struct writer *writer, struct cpu *cpu,
				   const struct event *event, uint32_t irq_context)
{
	if (irq_context == RS_IN_HARDIRQ)
		return cpu->hardirq_callstacks;
	if (!irq_context) {
		struct task *task = tasks_get(&writer->tasks, event->tid);

		if (thread_track(writer, event->time, task))
			return writer_task_of(task)->callstacks;
	}
	return cpu->callstacks;
}

static void handle_stack(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct task *task = tasks_get(&writer->tasks, event->tid);
	const struct rs_stack *fields = event->fields;
	struct raw_stack raw;

	if (!raw_stack_view(&raw, event, task->tgid)) {
		cpu->user_stack_size = 0;
		return;
	}
	if (fields->copied)
		join_last_piece(cpu, &raw, fields->copied);
	cpu->user_stack_size = 0;

	if (raw.fields.kind != RS_STACK_CPU) {
		struct raw_stack **slots = slots_of(writer, cpu, event, raw.fields.irq_context);

		free(slots[raw.fields.kind]);
		slots[raw.fields.kind] = raw_stack_dup(&raw);
	} else if (task->tgid) {
		/* A CPU sample belongs to no other event. */
		const struct sample sample = {
			.cpu = cpu->number,
			.pid = task->tgid,
			.tid = task->tid,
			.stack = resolve_stack(&writer->resolver, &raw),
		};

		write_sample(&writer->tracks, event->time, &sample);
	}
}

const struct event_handler callstack_handlers[] = {
	{ RS_MAPPING, handle_mapping },
	{ RS_STACK_PIECE, handle_stack_piece },
	{ RS_STACK, handle_stack },
	{ 0 },
};

struct raw_stack *callstack_take(struct writer *writer, struct cpu *cpu, const struct event *event,
				 enum rs_stack_kind kind, uint32_t irq_context)
{
	struct raw_stack **slots = slots_of(writer, cpu, event, irq_context);
	struct raw_stack *raw = slots[kind];

	slots[kind] = NULL;
	return raw;
}

uint32_t callstack_intern(struct writer *writer, uint64_t time, const struct raw_stack *raw)
{
	if (!raw)
		return 0;
	return tracks_intern_stack(&writer->tracks, time, resolve_stack(&writer->resolver, raw));
}

uint32_t callstack_take_and_intern(struct writer *writer, struct cpu *cpu,
				   const struct event *event, enum rs_stack_kind kind,
				   uint32_t irq_context)
{
	struct raw_stack *raw = callstack_take(writer, cpu, event, kind, irq_context);
	const uint32_t id = callstack_intern(writer, event->time, raw);

	free(raw);
	return id;
}

static void empty_slots(struct raw_stack *slots[RS_STACK_KINDS])
{
	for (enum rs_stack_kind kind = 0; kind < RS_STACK_KINDS; kind++) {
		if (!slots[kind])
			continue;
		free(slots[kind]);
		slots[kind] = NULL;
	}
}

void callstacks_drop_task(struct task *task)
{
	empty_slots(writer_task_of(task)->callstacks);
}

void callstacks_drop_cpu(struct cpu *cpu)
{
	empty_slots(cpu->callstacks);
	empty_slots(cpu->hardirq_callstacks);
	cpu->user_stack_size = 0;
}
