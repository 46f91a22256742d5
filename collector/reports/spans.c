// SPDX-License-Identifier: MIT
/* How long threads run, sleep, and wait for a CPU once they are woken. */
#include "reports/report.h"

struct spans {
	bool (*wants)(const struct thread *thread);
	struct tally all;
};

static void take_state(void *context, const struct thread *thread, uint64_t duration)
{
	struct spans *spans = context;

	if (!spans->wants(thread))
		return;
	if (!thread->data)
		((struct thread *)thread)->data = xcalloc(1, sizeof(struct tally));
	tally_add(thread->data, duration, thread->since);
	tally_spread(&spans->all, duration, thread->since);
}

static int report_spans(struct report *report, bool (*wants)(const struct thread *thread),
			const char *title, const char *rank)
{
	static const struct column columns[] = { THREAD_COLUMNS, TALLY_COLUMNS };
	struct spans spans = { wants, { .name = title, .detail = "" } };
	const struct timeline *timeline = &report->timeline;
	struct table table = TABLE(columns);

	report_observe(report, (struct observer){ .state = take_state, .context = &spans });
	for (size_t i = 0; i < timeline->thread_count; i++) {
		const struct tally *tally = timeline->threads[i]->data;

		if (tally)
			table_add(&table, THREAD_CELLS(timeline->threads[i]), TALLY_CELLS(tally));
	}
	table_rank(&table, rank, SIZE_MAX);
	page_key(&report->page, "histogram");
	page_histogram(&report->page, title, &spans.all, true);
	page_table(&report->page, "threads", NULL, &table);
	distribution_destroy(spans.all.distribution);
	return 0;
}

static bool is_running(const struct thread *thread)
{
	return thread->state == STATE_RUNNING;
}

static bool is_blocked(const struct thread *thread)
{
	return thread->state >= STATE_ASLEEP;
}

static bool was_woken(const struct thread *thread)
{
	return thread->was_woken;
}

int report_oncpu(struct report *report)
{
	return report_spans(report, is_running, "Each stay on a CPU", "total_ns");
}

int report_offcpu(struct report *report)
{
	return report_spans(report, is_blocked, "Each sleep, until its wakeup", "total_ns");
}

int report_wakeup(struct report *report)
{
	return report_spans(report, was_woken, "From each wakeup to a CPU", "max_ns");
}
