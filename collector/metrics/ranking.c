// SPDX-License-Identifier: MIT
/*
 * Ranks changes of different kinds on one scale. A change's size is how much it adds to a run, in
 * units of the least that is worth a row. Its importance is that size, times the square of the
 * share that has changed: 1% of something large is as likely to be noise as all of something small.
 */
#include <stdlib.h>

#include "metrics/comparison.h"

/* The floors. Those for time and counts grow with a run's length. */
#define MIN_SHARE 0.1
#define LEAST_NS 1e6
#define LEAST_NS_PER_S 2e6
#define LEAST_COUNT 10.0
#define LEAST_COUNT_PER_S 25.0
#define LEAST_BYTES 262144.0
/* A program's own slice is worth a row once each has changed by this much, however few they are. */
#define LEAST_SLICE_NS 1e4

/* A percentile is compared only if this many values lie beyond it. */
#define MIN_TAIL 5
/* The chance that noise alone makes any row stand out, if it is normally distributed. */
#define FALSE_ALARMS 0.01
/* The first rows are chosen so that one cause does not fill them all. */
#define VARIED_ROWS 50

#define COUNT (1u << STAT_COUNT)
#define TOTAL (1u << STAT_TOTAL)
#define MEDIAN (1u << STAT_P50)
#define LATENCY (MEDIAN | 1u << STAT_P90 | 1u << STAT_P99)

/* No maximum is compared, since one is mostly luck. A peak of memory is the exception. */
static const struct {
	uint32_t statistics;
	double weight; /* by which the size is multiplied */
} compared[QUANTITIES] = {
	[QUANTITY_CPU] = { TOTAL, 1 },
	[QUANTITY_RUNNABLE] = { TOTAL, 0.5 },
	[QUANTITY_WAKEUP] = { LATENCY | COUNT, 2 },
	[QUANTITY_TIMER] = { LATENCY, 4 },
	[QUANTITY_BLOCKED] = { TOTAL, 1 },
	[QUANTITY_SLEEP] = { MEDIAN, 1.0 / 16 },
	[QUANTITY_FUTEX] = { TOTAL, 0.25 },
	[QUANTITY_FAULT] = { TOTAL | COUNT, 0.5 },
	[QUANTITY_RSS] = { 1u << STAT_MAX, 0.5 },
	[QUANTITY_IRQ] = { TOTAL | COUNT, 1 },
	[QUANTITY_SOFTIRQ] = { TOTAL | COUNT, 0.5 },
	[QUANTITY_BLOCK] = { TOTAL | COUNT | LATENCY, 2 },
	[QUANTITY_BLOCK_BYTES] = { TOTAL, 2 },
	[QUANTITY_SYSCALL] = { TOTAL | COUNT, 1 },
	[QUANTITY_ERROR] = { COUNT, 4 },
	[QUANTITY_SLICE] = { TOTAL | COUNT | LATENCY | 1u << STAT_MEAN, 4 },
	[QUANTITY_MARKER] = { COUNT, 50 },
	[QUANTITY_LOCK] = { TOTAL, 2 },
	[QUANTITY_PROBE] = { TOTAL | COUNT, 1 },
	[QUANTITY_ALLOC] = { TOTAL | COUNT, 0.25 },
	[QUANTITY_LEAK] = { TOTAL, 16 },
	[QUANTITY_STACK] = { TOTAL, 0.5 },
	[QUANTITY_WAIT] = { TOTAL, 1.0 / 16 },
	[QUANTITY_DURATION] = { TOTAL, 0.5 },
};

uint32_t statistics_compared(enum quantity quantity)
{
	return compared[quantity].statistics;
}

/* One statistic of one subject, in the runs of both sides. */
struct candidate {
	struct change change;
	struct runs runs[SIDES];
	double sample; /* what one sample adds to the value, or 0 if that is not made of samples */
	double scale; /* The value times this is the size. */
};

static bool is_amount(enum statistic statistic)
{
	return statistic == STAT_COUNT || statistic == STAT_TOTAL;
}

/* Returns how many of a run's values @statistic stands for, or 0 if they are too few to tell. */
static double values_behind(struct metric metric, const struct figures *figures)
{
	const unsigned int permille = statistic_permille(metric.statistic);
	const double count = figures->values[STAT_COUNT];
	const double tail = count * (1000 - permille) / 1000;

	if (metric.statistic == STAT_MAX)
		return MIN(count, 1);
	if (permille && tail < MIN_TAIL)
		return 0;
	return tail;
}

static double least_worth_a_row(const struct comparison *comparison, enum metric_unit unit)
{
	const double seconds = MIN(comparison_duration(comparison, SIDE_OLD),
				   comparison_duration(comparison, SIDE_NEW)) /
			       NS_PER_S;

	if (unit == METRIC_NS)
		return MAX(LEAST_NS, LEAST_NS_PER_S * seconds);
	if (unit == METRIC_COUNT)
		return MAX(LEAST_COUNT, LEAST_COUNT_PER_S * seconds);
	return LEAST_BYTES;
}

/* Most of the time in a call such as poll() only shows that there was nothing to do. */
static double share_awake(const struct subject *subject, size_t run_count)
{
	double asleep = 0, total = 1;

	for (size_t run = 0; run < run_count; run++) {
		asleep += subject->figures[run].asleep_ns;
		total += subject->figures[run].values[STAT_TOTAL];
	}
	return MAX(1 - asleep / total, 1.0 / 64);
}

/* Fills in @candidate. Returns false if a side has no value. */
static bool gather(struct candidate *candidate, const struct comparison *comparison,
		   const struct subject *subject, enum statistic statistic)
{
	const struct metric metric = { subject->quantity, statistic };
	struct change *change = &candidate->change;
	double behind = (double)UINT64_MAX;

	*change = (struct change){ .metric = metric,
				   .subject = subject->name,
				   .is_per_second = comparison->is_per_second &&
						    is_amount(statistic) };
	candidate->runs[SIDE_OLD].count = candidate->runs[SIDE_NEW].count = 0;
	candidate->sample = 0;
	for (size_t run = 0; run < comparison->runs_added; run++) {
		const enum side side = run < comparison->run_counts[SIDE_OLD] ? SIDE_OLD : SIDE_NEW;
		const struct figures *figures = &subject->figures[run];
		struct runs *runs = &candidate->runs[side];
		double value = figures->values[statistic];

		change->is_present[side] |= figures->is_present;
		if (change->is_per_second)
			value *= NS_PER_S / (double)comparison->durations[run];
		if (metric.quantity == QUANTITY_STACK && figures->is_present)
			candidate->sample = MAX(candidate->sample,
						value / figures->values[STAT_COUNT]);
		if (values_behind(metric, figures) > 0)
			behind = MIN(behind, values_behind(metric, figures));
		else if (!is_amount(statistic) && statistic != STAT_MAX)
			continue;
		runs->values[runs->count++] = value;
	}

	candidate->scale = compared[metric.quantity].weight /
			   least_worth_a_row(comparison, metric_unit(metric));
	if (change->is_per_second)
		candidate->scale *= comparison_duration(comparison, SIDE_NEW) / NS_PER_S;
	else if (!is_amount(statistic) && statistic != STAT_MAX)
		candidate->scale *= behind;
	if (statistic == STAT_TOTAL)
		candidate->scale *= share_awake(subject, comparison->runs_added);
	return candidate->runs[SIDE_OLD].count && candidate->runs[SIDE_NEW].count;
}

static bool is_past_floor(const struct candidate *candidate, double amount)
{
	const struct metric metric = candidate->change.metric;

	if (metric.quantity == QUANTITY_SLICE && !is_amount(metric.statistic) &&
	    amount >= LEAST_SLICE_NS)
		return true;
	return amount * candidate->scale >= 1;
}

/* The variance of a count of samples is that count. Less than three deviations is no change. */
static bool is_past_chance(const struct candidate *candidate, double distance)
{
	const double *values = candidate->change.values;
	const size_t runs = MIN(candidate->runs[SIDE_OLD].count, candidate->runs[SIDE_NEW].count);

	return distance * distance * (double)runs >=
	       9 * (values[SIDE_OLD] + values[SIDE_NEW]) * candidate->sample;
}

/* Sets all of the change but ->stands_out. Returns whether it could be large at all. */
static bool weigh(struct candidate *candidate)
{
	struct change *change = &candidate->change;
	double larger, distance;

	for (enum side side = 0; side < SIDES; side++)
		change->values[side] = runs_median(&candidate->runs[side]);
	larger = MAX(change->values[SIDE_OLD], change->values[SIDE_NEW]);
	distance = larger - MIN(change->values[SIDE_OLD], change->values[SIDE_NEW]);
	if (larger == 0)
		return false;
	change->importance = distance * candidate->scale * (distance / larger) *
			     (distance / larger);
	change->is_large = distance >= MIN_SHARE * (larger - distance) &&
			   is_past_floor(candidate, distance) &&
			   is_past_chance(candidate, distance) &&
			   runs_are_apart(&candidate->runs[SIDE_OLD], &candidate->runs[SIDE_NEW]);
	return is_past_floor(candidate, larger);
}

static int compare_changes(const void *left, const void *right)
{
	const struct change *a = left, *b = right;

	if (a->stands_out != b->stands_out)
		return b->stands_out - a->stands_out;
	if (a->is_large != b->is_large)
		return b->is_large - a->is_large;
	if (a->importance != b->importance)
		return a->importance < b->importance ? 1 : -1;
	if (a->metric.quantity != b->metric.quantity)
		return compare_u64(a->metric.quantity, b->metric.quantity);
	return strcmp(a->subject, b->subject);
}

static bool is_compared(const struct comparison *comparison, const struct subject *subject,
			enum statistic statistic)
{
	if (subject->quantity == QUANTITY_DURATION && comparison->is_per_second)
		return false;
	return !(comparison->unrecorded & 1u << subject->quantity) &&
	       compared[subject->quantity].statistics & 1u << statistic;
}

/*
 * Sets @best to the subject's most important change, where noise may have this @chance for each.
 * Returns how many of its statistics could be large.
 */
static size_t best_change(struct change *best, const struct comparison *comparison,
			  const struct subject *subject, double chance)
{
	struct candidate candidate;
	size_t tested = 0;

	*best = (struct change){ 0 };
	for (enum statistic statistic = 0; statistic < STATISTICS; statistic++) {
		struct change *change = &candidate.change;

		if (!is_compared(comparison, subject, statistic) ||
		    !gather(&candidate, comparison, subject, statistic))
			continue;
		tested += weigh(&candidate);
		change->stands_out = change->is_large &&
				     runs_differ(&candidate.runs[SIDE_OLD],
						 &candidate.runs[SIDE_NEW], chance);
		if (change->importance > 0 && (!best->subject || compare_changes(change, best) < 0))
			*best = *change;
	}
	return tested;
}

/* Each row that is chosen lessens the later ones with its subject, and those with its quantity. */
static void vary_first_rows(struct change *changes, size_t count)
{
	for (size_t first = 0; first < MIN(count, VARIED_ROWS); first++) {
		qsort(changes + first, count - first, sizeof(*changes), compare_changes);
		for (size_t i = first + 1; i < count; i++) {
			if (!strcmp(changes[i].subject, changes[first].subject))
				changes[i].importance /= 4;
			if (changes[i].metric.quantity == changes[first].metric.quantity)
				changes[i].importance /= 2;
		}
	}
}

struct change *comparison_rank(const struct comparison *comparison, size_t *count)
{
	struct change *changes = xcalloc(comparison->subjects.count + 1, sizeof(*changes));
	size_t tested = 1;

	/* Bonferroni's correction: the chance of a false alarm is shared out among all the tests. */
	map_for_each(&comparison->subjects, entry)
		tested += best_change(changes, comparison, entry->pointer, 0);
	*count = 0;
	map_for_each(&comparison->subjects, entry) {
		best_change(&changes[*count], comparison, entry->pointer,
			    FALSE_ALARMS / (double)tested);
		if (changes[*count].subject)
			(*count)++;
	}
	vary_first_rows(changes, *count);
	return changes;
}
