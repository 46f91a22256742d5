/* SPDX-License-Identifier: MIT */
/*
 * A service for groups: callstacks. The module records a callstack just before the event that it
 * belongs to. It is held raw until that event's handler takes it, because many are never wanted:
 * most waits are too short to be worth unwinding.
 */
#ifndef WRITER_CALLSTACKS_H
#define WRITER_CALLSTACKS_H

#include "perfetto/frames.h"
#include "writer/state.h"

/* For RS_MAPPING, RS_STACK_PIECE and RS_STACK. */
extern const struct event_handler callstack_handlers[];

/* Returns the callstack of @kind that came before @event, for the caller to free; or NULL. */
struct raw_stack *callstack_take(struct writer *writer, struct cpu *cpu, const struct event *event,
				 enum rs_stack_kind kind, uint32_t irq_context);

/* Unwinds @raw if need be. Returns its interned id for te_interned(), or 0 if @raw is NULL. */
uint32_t callstack_intern(struct writer *writer, uint64_t time, const struct raw_stack *raw);

/* The slow path of callstack_take_id(). */
uint32_t callstack_take_and_intern(struct writer *writer, struct cpu *cpu,
				   const struct event *event, enum rs_stack_kind kind,
				   uint32_t irq_context);

/* Takes the callstack of @kind that came before @event. Returns its interned id, or 0 if none. */
static inline uint32_t callstack_take_id(struct writer *writer, struct cpu *cpu,
					 const struct event *event, enum rs_stack_kind kind,
					 uint32_t irq_context)
{
	if (unlikely(writer->info.stack_kinds & 1u << kind))
		return callstack_take_and_intern(writer, cpu, event, kind, irq_context);
	return 0;
}

/* Frees the callstacks that a task holds, whose events may have been lost. */
void callstacks_drop_task(struct task *task);

/* Frees the callstacks that a CPU holds, and forgets its pieces of user stack. */
void callstacks_drop_cpu(struct cpu *cpu);

#endif
