// SPDX-License-Identifier: MIT
/* The reports oncpu, offcpu and wakeup: how long threads run, sleep, and wait once woken. */
#include "reports/kinds.h"
#include "reports/thread_rows.h"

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
	stats_quantize(thread->data, duration, thread->since);
	stats_quantize(times->all, duration, thread->since);
}

static bool has_stats(const struct thread *thread)
{
	return thread->data;
}

/* It frees the histograms of the row's threads. */
static void add_row(void *table, const struct thread_row *row)
{
	struct stats sum = { 0 };

	for (size_t i = 0; i < row->count; i++) {
		struct stats *stats = row->threads[i]->data;

		stats_merge(&sum, stats);
		histogram_free(stats->histogram);
	}
	table_add(table, THREAD_CELLS(row), NUMBER(sum.count), NUMBER(sum.total),
		  NUMBER(stats_mean(&sum)), NUMBER(histogram_percentile(sum.histogram, 500)),
		  NUMBER(histogram_percentile(sum.histogram, 900)),
		  NUMBER(histogram_percentile(sum.histogram, 990)),
		  NUMBER(histogram_percentile(sum.histogram, 999)), NUMBER(sum.max),
		  NUMBER(sum.max_time));
	histogram_free(sum.histogram);
}

/* clang-format off */
#define TIME_COLUMNS \
	{ "count", "count", AS_COUNT }, \
	{ "total ms", "total_ns", AS_MS }, \
	{ "mean us", "mean_ns", AS_US }, \
	{ "p50 us", "p50_ns", AS_US }, \
	{ NULL, "p90_ns", AS_US }, \
	{ "p99 us", "p99_ns", AS_US }, \
	{ NULL, "p999_ns", AS_US }, \
	{ "max us", "max_ns", AS_US }, \
	{ "max at s", "max_ts", AS_TIME }
/* clang-format on */

/* Reports the states that @wants accepts: one histogram of them all, and a row for each thread. */
static void report_sched_times(struct report *report, struct timeline *timeline, bool by_name,
			       bool (*wants)(const struct thread *thread), const char *title,
			       const char *sort_key)
{
	static const struct column of_threads[] = { THREAD_COLUMNS, TIME_COLUMNS };
	static const struct column of_names[] = { BY_NAME_COLUMNS, TIME_COLUMNS };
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
	struct table table = by_name ? TABLE(of_names) : TABLE(of_threads);

	timeline_run(timeline, &(struct observer){ .state = take_state, .context = &times });
	for_each_thread_row(timeline, by_name, has_stats, add_row, &table);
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
	report_sched_times(report, timeline, options->by_name, is_running, "Each stay on a CPU",
			   "total_ns");
	return 0;
}

int report_offcpu(struct report *report, struct timeline *timeline,
		  const struct report_options *options)
{
	report_sched_times(report, timeline, options->by_name, is_blocked,
			   "Each sleep, until its wakeup", "total_ns");
	return 0;
}

int report_wakeup(struct report *report, struct timeline *timeline,
		  const struct report_options *options)
{
	report_sched_times(report, timeline, options->by_name, was_woken,
			   "From each wakeup to a CPU", "max_ns");
	return 0;
}
