// SPDX-License-Identifier: MIT
/*
 * A stack comes just before the event that it belongs to. It is held as it is
 * until that event claims it, since most waits are too short to be worth unwinding.
 */
#include <stdlib.h>

#include "perfetto/frames.h"
#include "writer/groups.h"

void write_mapping(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	if (writer->info.binaries)
		spaces_take(&writer->resolver.spaces, event);
}

/* A piece that does not follow on from the last is of no use. */
void write_stack_piece(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_stack_piece *fields = event->fields;

	if (!cpu->pieces)
		cpu->pieces = xcalloc(RS_MAX_STACK_COPY, 1);
	if (!fields->offset)
		cpu->pieces_size = 0;
	if (fields->offset != cpu->pieces_size ||
	    event->text_size > RS_MAX_STACK_COPY - cpu->pieces_size)
		return;
	memcpy(cpu->pieces + cpu->pieces_size, event->text, event->text_size);
	cpu->pieces_size += event->text_size;
}

static struct raw_stack **place_of(struct writer *writer, struct cpu *cpu,
				   const struct event *event, enum rs_stack_kind kind,
				   uint32_t irq_context)
{
	struct activity *activity = irq_context ?
					    NULL :
					    activity_of(writer, event->time,
							tasks_get(&writer->tasks, event->tid));

	return activity ? &activity->stacks[kind] :
			  &cpu->stacks[irq_context == RS_IN_HARDIRQ][kind];
}

void write_stack(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct task *task = tasks_get(&writer->tasks, event->tid);
	const uint32_t copied = cpu->pieces_size;
	struct raw_stack raw, **place;

	cpu->pieces_size = 0;
	if (!raw_stack_view(&raw, event, task->tgid, cpu->pieces, copied))
		return;
	if (raw.fields.kind != RS_STACK_CPU) {
		place = place_of(writer, cpu, event, raw.fields.kind, raw.fields.irq_context);
		free(*place);
		*place = raw_stack_keep(&raw);
	} else if (task->tgid) {
		write_sample(&writer->tracks, event->time,
			     &(struct sample){ cpu->number, task->tgid, task->tid, ++cpu->samples,
					       resolve_stack(&writer->resolver, &raw) });
	}
}

struct raw_stack *callstack_take(struct writer *writer, struct cpu *cpu, const struct event *event,
				 enum rs_stack_kind kind, uint32_t irq_context)
{
	struct raw_stack **place = place_of(writer, cpu, event, kind, irq_context), *raw = *place;

	*place = NULL;
	return raw;
}

uint32_t stack_claim_text(struct writer *writer, struct cpu *cpu, const struct event *event,
			  enum rs_stack_kind kind, uint32_t irq_context)
{
	struct raw_stack *raw = callstack_take(writer, cpu, event, kind, irq_context);
	const uint32_t id = raw ? tracks_intern_stack(&writer->tracks, event->time,
						      resolve_stack(&writer->resolver, raw)) :
				  0;

	free(raw);
	return id;
}

static void drop(struct raw_stack **place)
{
	free(*place);
	*place = NULL;
}

/* That of a wait which has begun is no longer waiting for its event. */
void stacks_interrupt_task(struct task *task)
{
	for (enum rs_stack_kind kind = 0; task->activity && kind < RS_STACK_KINDS; kind++)
		if (kind != RS_STACK_OFFCPU || !task->activity->blocked_at)
			drop(&task->activity->stacks[kind]);
}

void stacks_interrupt_cpu(struct cpu *cpu)
{
	for (size_t level = 0; level < ARRAY_SIZE(cpu->stacks); level++)
		for (enum rs_stack_kind kind = 0; kind < RS_STACK_KINDS; kind++)
			drop(&cpu->stacks[level][kind]);
	cpu->pieces_size = 0;
}

void stacks_destroy(struct writer *writer)
{
	map_for_each(&writer->tasks.by_tid, entry) {
		struct activity *activity = ((struct task *)entry->pointer)->activity;

		for (enum rs_stack_kind kind = 0; activity && kind < RS_STACK_KINDS; kind++)
			drop(&activity->stacks[kind]);
	}
	for (uint32_t cpu = 0; cpu < writer->info.cpu_limit; cpu++) {
		stacks_interrupt_cpu(&writer->cpus[cpu]);
		free(writer->cpus[cpu].pieces);
	}
	resolver_destroy(&writer->resolver);
}
