// SPDX-License-Identifier: MIT
/* Reduces each run to a few figures for each subject. ranking.c compares them. */
#include "metrics/comparison.h"

#include <stdlib.h>

/* Past this many subjects of one quantity in a run, the rest are added up as one. */
#define MAX_SUBJECTS 10000
#define OTHERS "(others)"
#define PERCENTILES (1u << STAT_P50 | 1u << STAT_P90 | 1u << STAT_P99)

enum { SUM_ASLEEP_NS };

struct run {
	struct aggregation subjects[QUANTITIES];
	uint32_t with_percentiles;
};

void comparison_init(struct comparison *comparison)
{
	map_init(&comparison->subjects);
}

void comparison_destroy(struct comparison *comparison)
{
	map_for_each(&comparison->subjects, entry) {
		struct subject *subject = entry->pointer;

		free(subject->name);
		free(subject->figures);
	}
	map_destroy_and_free(&comparison->subjects);
}

struct text comparable_name(struct text name)
{
	/* Which worker gets which work is chance. */
	if (text_starts_with(name, "kworker/"))
		return text_of("kworker");
	return name;
}

static void take_measurement(void *context, const struct measurement *measurement)
{
	struct run *run = context;
	struct aggregation *subjects = &run->subjects[measurement->quantity];
	struct text name = measurement->subject;
	struct stats *stats;

	if (measurement->quantity < THREAD_QUANTITIES)
		name = comparable_name(name);
	if (subjects->count >= MAX_SUBJECTS &&
	    !aggregation_has(subjects, name, measurement->detail))
		name = text_of(OTHERS);
	stats = aggregation_get(subjects, name, measurement->detail);
	measurement_add(stats, measurement, run->with_percentiles & 1u << measurement->quantity);
	stats->sums[SUM_ASLEEP_NS] += measurement->asleep_ns;
}

static void keep_figures(struct comparison *comparison, enum quantity quantity, struct stats *stats)
{
	char *name = xasprintf("%s%s%s", stats->name, stats->detail[0] ? " " : "", stats->detail);
	struct subject *subject = map_get(&comparison->subjects,
					  text_hash(text_of(name), quantity * HASH_MULTIPLIER),
					  sizeof(*subject));
	const size_t runs = comparison->run_counts[SIDE_OLD] + comparison->run_counts[SIDE_NEW];
	struct figures *figures;

	if (subject->name)
		free(name);
	else
		*subject = (struct subject){ quantity, name, xcalloc(runs, sizeof(*figures)) };
	figures = &subject->figures[comparison->runs_added];
	figures->is_present = true;
	figures->asleep_ns = (double)stats->sums[SUM_ASLEEP_NS];
	for (enum statistic statistic = 0; statistic < STATISTICS; statistic++)
		if (!statistic_permille(statistic) || stats->histogram)
			figures->values[statistic] = (double)metric_value(stats, statistic);
}

void comparison_add_run(struct comparison *comparison, struct timeline *timeline)
{
	struct run run = { 0 };
	struct measurer measurer = { .take = take_measurement, .context = &run };

	comparison->unrecorded |= ~quantities_recorded(timeline_metadata(timeline));
	for (enum quantity quantity = 0; quantity < QUANTITIES; quantity++)
		if (statistics_compared(quantity) & PERCENTILES)
			run.with_percentiles |= 1u << quantity;
	measurer.quantities = ~comparison->unrecorded;
	measurer.with_percentiles = run.with_percentiles;
	measure(timeline, &measurer);

	for (enum quantity quantity = 0; quantity < QUANTITIES; quantity++) {
		for (size_t i = 0; i < run.subjects[quantity].count; i++)
			keep_figures(comparison, quantity, run.subjects[quantity].stats[i]);
		aggregation_destroy(&run.subjects[quantity]);
	}
	comparison->durations[comparison->runs_added++] = MAX(timeline_duration(timeline), 1);
}

double comparison_duration(const struct comparison *comparison, enum side side)
{
	const size_t first = side == SIDE_NEW ? comparison->run_counts[SIDE_OLD] : 0;
	double sum = 0;

	for (size_t i = 0; i < comparison->run_counts[side]; i++)
		sum += (double)comparison->durations[first + i];
	return sum / (double)comparison->run_counts[side];
}
