/* SPDX-License-Identifier: MIT */
/* Compares the metrics of some old runs with those of some new ones, subject by subject. */
#ifndef METRICS_COMPARISON_H
#define METRICS_COMPARISON_H

#include "metrics/measure.h"
#include "metrics/noise.h"

enum side { SIDE_OLD, SIDE_NEW, SIDES };

/* What one run has for one subject. */
struct figures {
	bool is_present;
	double values[STATISTICS]; /* Totals and counts are for the whole run. */
	double asleep_ns; /* as in struct measurement */
};

struct subject {
	enum quantity quantity;
	char *name;
	struct figures *figures; /* by run: the old ones, and then the new */
};

/* A row of the result. */
struct change {
	struct metric metric;
	const char *subject;
	double values[SIDES]; /* the median of each side's runs */
	bool is_present[SIDES];
	bool is_per_second;
	bool is_large; /* It is past both floors, and the sides' runs do not overlap. */
	bool stands_out; /* It is large, and is no noise. */
	double importance;
};

struct comparison {
	/* The caller sets these, and zeroes the rest. ->is_per_second may wait for the last run. */
	size_t run_counts[SIDES];
	bool is_per_second; /* Otherwise totals and counts are compared as they are. */

	uint64_t durations[SIDES * MAX_RUNS];
	size_t runs_added;
	uint32_t unrecorded; /* a bit for each quantity that some run lacks */
	struct map subjects; /* struct subject, by quantity and name */
};

void comparison_init(struct comparison *comparison);
void comparison_destroy(struct comparison *comparison);

/* Runs @timeline as the next run. The old ones come first. */
void comparison_add_run(struct comparison *comparison, struct timeline *timeline);

/* Returns the mean length of the runs of @side, in ns. It is at least 1. */
double comparison_duration(const struct comparison *comparison, enum side side);

static inline bool comparison_knows_noise(const struct comparison *comparison)
{
	return comparison->run_counts[SIDE_OLD] + comparison->run_counts[SIDE_NEW] >=
	       MIN_RUNS_FOR_TEST;
}

/*
 * Returns a row for each quantity of each subject, with the statistic that has changed most. The
 * most important is first. The caller frees the array, which refers to @comparison.
 */
struct change *comparison_rank(const struct comparison *comparison, size_t *count);

/* Returns the name under which threads called @name are compared. */
struct text comparable_name(struct text name);

/* The rest is for comparison.c. Returns a bit for each statistic of @quantity that is compared. */
uint32_t statistics_compared(enum quantity quantity);

#endif
