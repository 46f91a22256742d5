// SPDX-License-Identifier: MIT
/* The reports oncpu, offcpu and wakeup: how long threads run, sleep, and wait once woken. */
#include "reports/kinds.h"

/* Each thread's own stats are in its ->data. */
struct sched_times {
	bool (*wants)(const struct thread *thread); /* whether its current state is measured */
	struct stats *all;
};

static void take_state(void *context, struct thread *thread, uint64_t duration)
{
	const struct sched_times *times = context;

	if (!times->wants(thread))
		return;
	if (!thread->data)
		thread->data = xcalloc(1, sizeof(struct stats));
	stats_add(thread->data, duration, thread->since);
	stats_quantize(times->all, duration, thread->since);
}

/* Reports the states that @wants accepts: one histogram of them all, and a row for each thread. */
static void report_sched_times(struct report *report, struct timeline *timeline,
			       bool (*wants)(const struct thread *thread), const char *title,
			       const char *sort_key)
{
	static const struct column columns[] = { THREAD_COLUMNS, STATS_COLUMNS };
	struct section histogram = {
		.type = SECTION_HISTOGRAM,
		.key = "histogram",
		.histograms.is_time = true,
	};
	struct sched_times times = {
		.wants = wants,
		.all = aggregation_get(&histogram.histograms.aggregation, text_of(title),
				       text_of("")),
	};
	struct table table = TABLE(columns);

	timeline_run(timeline, &(struct observer){ .state = take_state, .context = &times });
	for (size_t i = 0; i < timeline->thread_count; i++) {
		const struct thread *thread = timeline->threads[i];
		const struct stats *stats = thread->data;

		if (stats)
			table_add(&table, THREAD_CELLS(thread), STATS_CELLS(stats));
	}
	report_add(report, &histogram);
	report_add_table(report, "threads", &table, sort_key);
}

static bool is_running(const struct thread *thread)
{
	return thread->state == STATE_RUNNING;
}

static bool is_blocked(const struct thread *thread)
{
	return thread->state == STATE_SLEEPING || thread->state == STATE_UNINTERRUPTIBLE ||
	       thread->state == STATE_ON_FUTEX;
}

static bool was_woken(const struct thread *thread)
{
	return thread->was_woken;
}

int report_oncpu(struct report *report, struct timeline *timeline,
		 const struct report_options *options)
{
	report_sched_times(report, timeline, is_running, "Each stay on a CPU", "total_ns");
	return 0;
}

int report_offcpu(struct report *report, struct timeline *timeline,
		  const struct report_options *options)
{
	report_sched_times(report, timeline, is_blocked, "Each sleep, until its wakeup",
			   "total_ns");
	return 0;
}

int report_wakeup(struct report *report, struct timeline *timeline,
		  const struct report_options *options)
{
	report_sched_times(report, timeline, was_woken, "From each wakeup to a CPU", "max_ns");
	return 0;
}
