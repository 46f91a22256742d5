/* SPDX-License-Identifier: MIT */
/*
 * A segment is a file that holds a stretch of a capture and is complete in itself: a snapshot,
 * or one of the files of --rotate. It begins by restating the tasks and each CPU's state.
 */
#ifndef RECORD_SEGMENT_H
#define RECORD_SEGMENT_H

#include "capture/task_dump.h"
#include "model/system_state.h"
#include "writer/writer.h"

struct segment_cpu {
	struct rs_cpu_state state;
	uint32_t tid; /* the current task */
	uint64_t recorded; /* events in this segment */
	uint64_t lost_before; /* events lost before this segment began */
};

/* Follows each CPU, so that a segment can begin or end at any event. */
struct segment_cpus {
	uint32_t cpu_limit;
	struct segment_cpu *by_number;
};

void segment_cpus_init(struct segment_cpus *cpus, uint32_t cpu_limit);
void segment_cpus_destroy(struct segment_cpus *cpus);

/* Takes every event of the capture, whether or not it goes into a segment. */
static inline void segment_cpus_take(struct segment_cpus *cpus, const struct event *event)
{
	const struct rs_cpu_state *state = event->fields;
	const struct rs_switch *switched = event->fields;
	struct segment_cpu *cpu = &cpus->by_number[event->cpu];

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

/*
 * Begins a segment on @fd, for the events after @time. @capture describes the whole capture, and
 * @system and @cpus are as of @time. Returns the writer, which segment_end() frees.
 */
struct writer *segment_begin(int fd, const struct trace_info *capture, uint64_t time,
			     struct system_state *system, struct segment_cpus *cpus);

/* Writes the memory sizes and the blocked tasks from @task_dump, and so empties it. */
void segment_add_rss(struct writer *writer, struct task_dump *task_dump);

/* Ends the segment at @time, marks its file as whole, and frees @writer. Returns its totals. */
struct writer_totals segment_end(struct writer *writer, uint64_t time,
				 const struct segment_cpus *cpus);

#endif
