// SPDX-License-Identifier: MIT
#include "record/segment.h"

#include <stdlib.h>

void position_init(struct position *position, uint32_t cpu_limit)
{
	*position = (struct position){ cpu_limit, xcalloc(cpu_limit, sizeof(*position->cpus)) };
}

void position_destroy(struct position *position)
{
	free(position->cpus);
}

static void add_event(void *writer, const struct event *event)
{
	writer_add(writer, event);
}

static void add_state(struct writer *writer, uint64_t time, uint32_t number,
		      const struct cpu_position *cpu, const struct rs_cpu_state *state)
{
	writer_add(writer, &(struct event){ .time = time,
					    .cpu = number,
					    .tid = cpu->tid,
					    .type = RS_CPU_STATE,
					    .fields = state });
}

struct writer *segment_begin(int fd, const struct trace_info *capture, uint64_t time,
			     struct system_state *system, struct position *position)
{
	struct trace_info info = *capture;
	struct writer *writer;

	info.is_continuation = time > capture->start_time;
	trace_info_move_start(&info, time);
	writer = writer_new(fd, &info);
	system_state_replay(system, time, add_event, writer);

	for (uint32_t number = 0; number < position->cpu_limit; number++) {
		struct cpu_position *cpu = &position->cpus[number];

		cpu->recorded = 0;
		cpu->lost_before = cpu->state.lost;
		if (cpu->state.status != RS_CPU_UNSEEN)
			add_state(writer, time, number, cpu, &cpu->state);
	}
	return writer;
}

struct writer_totals segment_end(struct writer *writer, uint64_t time,
				 const struct position *position)
{
	struct rs_cpu_count *counts = xcalloc(position->cpu_limit, sizeof(*counts));
	struct writer_totals totals;
	size_t count = 0;

	for (uint32_t number = 0; number < position->cpu_limit; number++) {
		const struct cpu_position *cpu = &position->cpus[number];

		if (cpu->state.status == RS_CPU_UNSEEN)
			continue;
		add_state(writer, time, number, cpu,
			  &(struct rs_cpu_state){ .lost = cpu->state.lost,
						  .status = RS_CPU_STOPPED });
		counts[count++] = (struct rs_cpu_count){ cpu->recorded,
							 cpu->state.lost - cpu->lost_before,
							 number };
	}
	writer_finish(writer, time, counts, count);
	totals = writer_totals(writer);
	writer_free(writer);
	free(counts);
	return totals;
}
