/* SPDX-License-Identifier: MIT */
/* Adds values up by key, as an aggregation does in DTrace. */
#ifndef REPORTS_AGGREGATION_H
#define REPORTS_AGGREGATION_H

#include "base/map.h"
#include "base/table.h"
#include "reports/histogram.h"

/* A longer name is cut to this before it is used as a key. */
#define MAX_KEY_SIZE 1024

/* The figures for one key. All zeros is a valid start, outside an aggregation too. */
struct stats {
	/* The two parts of the key, such as a disk and an operation. */
	const char *name;
	const char *detail;

	uint64_t count;
	uint64_t total;
	uint64_t max;
	uint64_t max_time; /* when the first value as large as ->max came */
	uint64_t sums[2]; /* of whatever else a report needs, indexed by an enum of its own */
	struct histogram *histogram; /* NULL until stats_histogram() is called */
};

/* Counts a @value that came at @time. */
static inline void stats_add(struct stats *stats, uint64_t value, uint64_t time)
{
	if (value > stats->max || !stats->count) {
		stats->max = value;
		stats->max_time = time;
	}
	stats->count++;
	stats->total += value;
}

static inline uint64_t stats_mean(const struct stats *stats)
{
	return stats->total / MAX(stats->count, 1);
}

/* Returns the histogram of @stats, first making an empty one. aggregation_destroy() frees it. */
struct histogram *stats_histogram(struct stats *stats);

/* As stats_add(), and adds @value to the histogram too. DTrace calls that quantize(). */
void stats_quantize(struct stats *stats, uint64_t value, uint64_t time);

/* Adds the values of @from to @into; and to its histogram, if @from has one. */
void stats_merge(struct stats *into, const struct stats *from);

/* The columns that many tables have for durations, and the cells that fill them. */
/* clang-format off */
#define STATS_COLUMNS \
	{ "count", "count", AS_COUNT }, \
	{ "total ms", "total_ns", AS_MS }, \
	{ "mean us", "mean_ns", AS_US }, \
	{ "max us", "max_ns", AS_US }, \
	{ "max at s", "max_ts", AS_TIME }
#define STATS_CELLS(stats) \
	NUMBER((stats)->count), NUMBER((stats)->total), NUMBER(stats_mean(stats)), \
	NUMBER((stats)->max), NUMBER((stats)->max_time)
/* clang-format on */

/* All zeros is an empty aggregation. */
struct aggregation {
	struct map by_key;
	struct stats **stats; /* in order of first use, until aggregation_sort() */
	size_t count;
};

/* Returns the stats for a key, which are zeros if it is new. The aggregation owns them. */
struct stats *aggregation_get(struct aggregation *aggregation, struct text name,
			      struct text detail);

bool aggregation_has(const struct aggregation *aggregation, struct text name, struct text detail);

/* Sorts ->stats by total, the largest first. */
void aggregation_sort(struct aggregation *aggregation);

void aggregation_destroy(struct aggregation *aggregation);

#endif
