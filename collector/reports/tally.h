/* SPDX-License-Identifier: MIT */
/* What reports add things up in. */
#ifndef REPORTS_TALLY_H
#define REPORTS_TALLY_H

#include "base/map.h"
#include "base/table.h"

#define POWERS 65

/* Up to this many values, percentiles are exact. Past it they are within 1%. */
#define MAX_EXACT_VALUES ((size_t)1 << 18)

struct distribution {
	uint64_t count;
	uint64_t by_power[POWERS]; /* [0] is 0; [n] is from 2^(n-1) */
	uint64_t *values;
	uint64_t *fine; /* instead of the values */
	bool is_sorted;
};

void distribution_add(struct distribution *distribution, uint64_t value);
void distribution_destroy(struct distribution *distribution);

/* The least value that so many thousandths of all do not exceed. */
uint64_t distribution_permille(struct distribution *distribution, unsigned int permille);

struct tally {
	const char *name;
	const char *detail;
	uint64_t count;
	uint64_t total;
	uint64_t max;
	uint64_t max_time;
	uint64_t sums[2]; /* whatever else the report needs */
	struct distribution *distribution; /* NULL until it is asked for */
};

static inline void tally_add(struct tally *tally, uint64_t value, uint64_t time)
{
	if (value > tally->max || !tally->count) {
		tally->max = value;
		tally->max_time = time;
	}
	tally->count++;
	tally->total += value;
}

/* As tally_add(), and into its distribution too. */
void tally_spread(struct tally *tally, uint64_t value, uint64_t time);

static inline uint64_t tally_mean(const struct tally *tally)
{
	return tally->total / MAX(tally->count, 1);
}

/* A map of them, by two names. It may start out as zeros. */
struct tally *tallies_get(struct map *tallies, struct text name, struct text detail);
void tallies_destroy(struct map *tallies);

#define for_each_tally(tallies, each)                                             \
	for (size_t at_ = 0; (tallies)->entries && at_ <= (tallies)->mask; at_++) \
		for (struct tally *each = (tallies)->entries[at_].pointer; each; (each) = NULL)

/* Returns them with the largest total first, and NULL at the end. */
struct tally **tallies_ranked(const struct map *tallies);

#define TALLY_COLUMNS                                                           \
	{ "count", "count", AS_COUNT }, { "total ms", "total_ns", AS_MS },      \
		{ "mean us", "mean_ns", AS_US }, { "max us", "max_ns", AS_US }, \
	{                                                                       \
		"max at s", "max_ts", AS_TIME                                   \
	}
#define TALLY_CELLS(tally)                                                           \
	N((tally)->count), N((tally)->total), N(tally_mean(tally)), N((tally)->max), \
		N((tally)->max_time)

/* In JSON it is an object, for which the caller has given a key or a place. */
void page_histogram(struct page *page, const char *title, struct tally *tally, bool is_time);
/* Those with the largest totals, titled by their names. */
void page_histograms(struct page *page, const char *key, const struct map *tallies,
		     const char *what, bool is_time);

#endif
