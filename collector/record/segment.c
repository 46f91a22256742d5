// SPDX-License-Identifier: MIT
/* Writes the events that open and close a segment. */
#include "record/segment.h"

#include <stdlib.h>

void segment_cpus_init(struct segment_cpus *cpus, uint32_t cpu_limit)
{
	*cpus = (struct segment_cpus){ cpu_limit, xcalloc(cpu_limit, sizeof(*cpus->by_number)) };
}

void segment_cpus_destroy(struct segment_cpus *cpus)
{
	free(cpus->by_number);
}

static void add_event(void *writer, const struct event *event)
{
	writer_add(writer, event);
}

/* Writes an RS_CPU_STATE for the CPU called @number. */
static void add_state(struct writer *writer, uint64_t time, uint32_t number,
		      const struct segment_cpu *cpu, const struct rs_cpu_state *state)
{
	writer_add(writer, &(struct event){ .time = time,
					    .cpu = number,
					    .tid = cpu->tid,
					    .type = RS_CPU_STATE,
					    .fields = state });
}

struct writer *segment_begin(int fd, const struct trace_info *capture, uint64_t time,
			     struct system_state *system, struct segment_cpus *cpus)
{
	struct trace_info info = *capture;
	struct writer *writer;

	info.is_continuation = time > capture->start_time;
	trace_info_move_start(&info, time);
	writer = writer_new(fd, &info);
	system_state_replay(system, time, add_event, writer);

	for (uint32_t number = 0; number < cpus->cpu_limit; number++) {
		struct segment_cpu *cpu = &cpus->by_number[number];

		cpu->recorded = 0;
		cpu->lost_before = cpu->state.lost;
		if (cpu->state.status != RS_CPU_UNSEEN)
			add_state(writer, time, number, cpu, &cpu->state);
	}
	return writer;
}

void segment_add_rss(struct writer *writer, struct task_dump *task_dump)
{
	const struct event *event;

	while ((event = task_dump_next(task_dump)))
		if (event->type != RS_TASK_FOUND)
			writer_add(writer, event);
}

struct writer_totals segment_end(struct writer *writer, uint64_t time,
				 const struct segment_cpus *cpus)
{
	struct rs_cpu_count *counts = xcalloc(cpus->cpu_limit, sizeof(*counts));
	struct writer_totals totals;
	size_t count = 0;

	for (uint32_t number = 0; number < cpus->cpu_limit; number++) {
		const struct segment_cpu *cpu = &cpus->by_number[number];

		if (cpu->state.status == RS_CPU_UNSEEN)
			continue;
		add_state(writer, time, number, cpu,
			  &(struct rs_cpu_state){ .lost = cpu->state.lost,
						  .status = RS_CPU_STOPPED });
		counts[count++] = (struct rs_cpu_count){
			.recorded = cpu->recorded,
			.lost = cpu->state.lost - cpu->lost_before,
			.cpu = number,
		};
	}
	writer_finish(writer, time, counts, count);
	totals = writer_totals(writer);
	writer_free(writer);
	free(counts);
	return totals;
}
