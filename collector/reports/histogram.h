/* SPDX-License-Identifier: MIT */
/* A distribution of values: counts by powers of two, and percentiles. */
#ifndef REPORTS_HISTOGRAM_H
#define REPORTS_HISTOGRAM_H

#include "base/base.h"

/* Bucket 0 holds the value 0. Bucket n holds the values that have n bits. */
#define HISTOGRAM_BUCKETS 65

/*
 * Percentiles are exact up to the first of these many values, while all histograms together hold
 * fewer than the second. Otherwise they are too low by less than 1%.
 */
#define MAX_EXACT_VALUES ((size_t)1 << 18)
#define MAX_EXACT_VALUES_IN_ALL ((size_t)1 << 21)

/* All zeros is an empty histogram. */
struct histogram {
	uint64_t count;
	uint64_t buckets[HISTOGRAM_BUCKETS];

	/* Percentiles come from the values themselves; or, once they are too many, from ->fine. */
	uint64_t *values;
	bool is_sorted;
	uint64_t *fine; /* counts in buckets of 1/128 of a power of two */
};

void histogram_add(struct histogram *histogram, uint64_t value);

/* Adds all the values of @from to @into. */
void histogram_merge(struct histogram *into, const struct histogram *from);

/* Frees @histogram, which came from xcalloc() or is NULL. */
void histogram_free(struct histogram *histogram);

/* Returns the nearest rank of a percentile among @count values, counted from 1. */
static inline uint64_t percentile_rank(uint64_t count, unsigned int permille)
{
	return (count * permille + 999) / 1000;
}

/* Returns the value whose place is @rank, from 1 for the least; or 0 if @rank is 0. */
uint64_t histogram_at_rank(struct histogram *histogram, uint64_t rank);

/* Returns the least value that @permille thousandths of all do not exceed, or 0 if it is empty. */
uint64_t histogram_percentile(struct histogram *histogram, unsigned int permille);

/* As histogram_percentile(), but if that is not exact, this errs on the high side. */
uint64_t histogram_percentile_at_most(struct histogram *histogram, unsigned int permille);

/* These return the least and the greatest value that @bucket holds. */
uint64_t histogram_bucket_min(unsigned int bucket);
uint64_t histogram_bucket_max(unsigned int bucket);

#endif
