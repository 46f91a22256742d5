// SPDX-License-Identifier: MIT
/* For each thread, a counter of each hardware event: how many it has had since the file began. */
#include <stdlib.h>

#include "model/pmu.h"
#include "writer/group.h"

/* A task's state points to an array of RS_MAX_PMU_COUNTERS, or is NULL. */
static void handle_pmu(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	struct task *task = tasks_get(&writer->tasks, event->tid);
	struct counter **counters = task_state(writer, task, GROUP_PMU);
	const size_t count = MIN(event_word_count(event), writer->info.pmu_count);
	const uint64_t parent = thread_track(writer, event->time, task);
	struct tracks *tracks = &writer->tracks;

	if (!parent)
		return;
	if (!*counters)
		*counters = xcalloc(RS_MAX_PMU_COUNTERS, sizeof(**counters));
	for (size_t i = 0; i < count; i++) {
		struct counter *counter = &(*counters)[i];

		/* The first value is 0, so that a reader can take every count from a difference. */
		if (!counter->track) {
			*counter = counter_add(tracks, SEQUENCE_DERIVED, event->time, parent,
					       UNIT_COUNT, "%s",
					       pmu_event_names[writer->info.pmu[i]]);
			counter_set(tracks, counter, event->time - 1, 0);
		}
		counter_set(tracks, counter, event->time,
			    (int64_t)((uint64_t)counter->value + event_word(event, i)));
	}
}

static void pmu_task_destroy(struct writer *writer, struct task *task)
{
	struct counter **counters = task_state(writer, task, GROUP_PMU);

	free(*counters);
}

static const struct event_handler handlers[] = {
	{ RS_PMU, handle_pmu },
	{ 0 },
};

const struct writer_group pmu_group = {
	.handlers = handlers,
	.task_state_size = sizeof(struct counter *),
	.task_destroy = pmu_task_destroy,
};
