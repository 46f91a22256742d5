/* SPDX-License-Identifier: MIT */
/* A file that holds a stretch of a capture, and is complete in itself. */
#ifndef RECORD_SEGMENT_H
#define RECORD_SEGMENT_H

#include "model/system_state.h"
#include "writer/writer.h"

/* Where each CPU stands, so that a part can begin or end at any event. */
struct position {
	uint32_t cpu_limit;
	struct cpu_position {
		struct rs_cpu_state state;
		uint32_t tid;
		uint64_t recorded; /* in this part */
		uint64_t lost_before;
	} * cpus;
};

void position_init(struct position *position, uint32_t cpu_limit);
void position_destroy(struct position *position);

static inline void position_take(struct position *position, const struct event *event)
{
	const struct rs_cpu_state *state = event->fields;
	const struct rs_switch *switched = event->fields;
	struct cpu_position *cpu = &position->cpus[event->cpu];

	if (event->is_synthetic)
		return;
	cpu->tid = event->tid;
	if (event->type == RS_CPU_STATE) {
		cpu->state = *state;
		return;
	}
	cpu->recorded++;
	if (event->type == RS_SWITCH) {
		cpu->tid = switched->next_tid;
		cpu->state.prio = switched->next_prio;
	}
}

/* @capture describes the whole capture. The part has its events from after @time. */
struct writer *segment_begin(int fd, const struct trace_info *capture, uint64_t time,
			     struct system_state *system, struct position *position);

/* Marks the file as whole, and frees the writer. */
struct writer_totals segment_end(struct writer *writer, uint64_t time,
				 const struct position *position);

#endif
