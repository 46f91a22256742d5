/* SPDX-License-Identifier: MIT */
/* A service for groups: the CPUs' bundles, which gather ftrace events. */
#ifndef WRITER_BUNDLES_H
#define WRITER_BUNDLES_H

#include "writer/state.h"

/* Moves every CPU's bundle to the output. Doing all at once keeps the file nearly in time order. */
void bundles_write(struct writer *writer);

/* The slow path of bundle_of(): makes the CPU's first bundle, or empties a full one. */
void bundles_make_room(struct writer *writer, struct cpu *cpu) COLD;

/* Returns the CPU's bundle, with room for one row or message. */
static inline struct bundle *bundle_of(struct writer *writer, struct cpu *cpu)
{
	if (unlikely(!cpu->bundle || bundle_is_full(cpu->bundle)))
		bundles_make_room(writer, cpu);
	return cpu->bundle;
}

/* This is bundle_of() for a message alone, which needs no room for a row. */
static inline struct bundle *bundle_for_message(struct writer *writer, struct cpu *cpu)
{
	if (unlikely(!cpu->bundle || !bundle_has_room_for_message(cpu->bundle)))
		bundles_make_room(writer, cpu);
	return cpu->bundle;
}

/*
 * Begins an FtraceEvent with the time and task of @event. @kind is an FTRACE_EVENT_* field number.
 * Returns where to write that message's fields, which may take up to BUNDLE_MAX_MESSAGE bytes in
 * all.
 */
static inline uint8_t *ftrace_begin(struct writer *writer, struct cpu *cpu,
				    const struct event *event, uint32_t kind)
{
	return bundle_begin_message(bundle_for_message(writer, cpu), event->time, event->tid, kind);
}

/* Ends that FtraceEvent. @to is the end of its last field. */
static inline void ftrace_end(struct cpu *cpu, uint8_t *to)
{
	bundle_end_message(cpu->bundle, to);
}

#endif
