// SPDX-License-Identifier: MIT
#include "writer/callstacks.h"

#include <stdlib.h>

#include "writer/common_tracks.h"

static void handle_mapping(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	if (writer->info.binaries)
		spaces_take(&writer->resolver.spaces, event);
}

/* A copy of the user's stack is too large for one record, so it comes in pieces. */
static void handle_stack_piece(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_stack_piece *piece = event->fields;

	if (!cpu->user_stack)
		cpu->user_stack = xcalloc(RS_MAX_STACK_COPY, 1);
	if (!piece->offset)
		cpu->user_stack_size = 0;
	/* A piece is of no use if one before it was lost. */
	if (piece->offset != cpu->user_stack_size ||
	    event->text_size > RS_MAX_STACK_COPY - cpu->user_stack_size)
		return;
	memcpy(cpu->user_stack + cpu->user_stack_size, event->text, event->text_size);
	cpu->user_stack_size += event->text_size;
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
	const uint32_t copied = cpu->user_stack_size;
	struct raw_stack raw;

	cpu->user_stack_size = 0;
	if (!raw_stack_view(&raw, event, task->tgid, cpu->user_stack, copied))
		return;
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
