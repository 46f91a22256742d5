// SPDX-License-Identifier: MIT
/* Counts values into buckets, and finds percentiles in bounded memory. */
#include "reports/histogram.h"

#include <stdlib.h>

/* A fine bucket is like a float: an exponent, and this many bits below the value's highest one. */
#define FINE_BITS 7
#define FINE_BUCKETS ((size_t)(HISTOGRAM_BUCKETS - FINE_BITS) << FINE_BITS)

/* How many values all histograms hold. */
static size_t exact_values;

static unsigned int bit_length(uint64_t value)
{
	if (!value)
		return 0;
	return 64 - (unsigned int)__builtin_clzll(value);
}

static size_t fine_bucket(uint64_t value)
{
	const unsigned int shift = MAX(bit_length(value), FINE_BITS + 1) - (FINE_BITS + 1);

	return ((size_t)shift << FINE_BITS) + (size_t)(value >> shift);
}

/* Returns the least value whose fine_bucket() is @bucket. */
static uint64_t fine_bucket_min(size_t bucket)
{
	const size_t shift = MAX(bucket >> FINE_BITS, 1) - 1;

	return (uint64_t)(bucket - (shift << FINE_BITS)) << shift;
}

static void switch_to_fine_buckets(struct histogram *histogram)
{
	histogram->fine = xcalloc(FINE_BUCKETS, sizeof(uint64_t));
	for (size_t i = 0; i < histogram->count; i++)
		histogram->fine[fine_bucket(histogram->values[i])]++;
	exact_values -= (size_t)histogram->count;
	free(histogram->values);
	histogram->values = NULL;
}

static bool has_room_for_value(const struct histogram *histogram)
{
	/* So few values take less memory than the fine buckets would. */
	if (histogram->count < FINE_BUCKETS)
		return true;
	return histogram->count < MAX_EXACT_VALUES && exact_values < MAX_EXACT_VALUES_IN_ALL;
}

void histogram_add(struct histogram *histogram, uint64_t value)
{
	if (!histogram->fine && !has_room_for_value(histogram))
		switch_to_fine_buckets(histogram);
	if (histogram->fine) {
		histogram->fine[fine_bucket(value)]++;
	} else {
		histogram->values = make_room(histogram->values, (size_t)histogram->count,
					      sizeof(value));
		histogram->values[histogram->count] = value;
		exact_values++;
	}
	histogram->buckets[bit_length(value)]++;
	histogram->count++;
	histogram->is_sorted = false;
}

void histogram_merge(struct histogram *into, const struct histogram *from)
{
	if (!from->fine) {
		for (size_t i = 0; i < from->count; i++)
			histogram_add(into, from->values[i]);
		return;
	}
	if (!into->fine)
		switch_to_fine_buckets(into);
	for (size_t i = 0; i < FINE_BUCKETS; i++)
		into->fine[i] += from->fine[i];
	for (size_t i = 0; i < HISTOGRAM_BUCKETS; i++)
		into->buckets[i] += from->buckets[i];
	into->count += from->count;
}

void histogram_free(struct histogram *histogram)
{
	if (!histogram)
		return;
	if (!histogram->fine)
		exact_values -= (size_t)histogram->count;
	free(histogram->values);
	free(histogram->fine);
	free(histogram);
}

static int compare_values(const void *left, const void *right)
{
	return compare_u64(*(const uint64_t *)left, *(const uint64_t *)right);
}

uint64_t histogram_percentile(struct histogram *histogram, unsigned int permille)
{
	return histogram_at_rank(histogram, percentile_rank(histogram->count, permille));
}

uint64_t histogram_percentile_at_most(struct histogram *histogram, unsigned int permille)
{
	const uint64_t least = histogram_percentile(histogram, permille);

	if (!histogram->fine)
		return least;
	return fine_bucket_min(fine_bucket(least) + 1) - 1;
}

uint64_t histogram_at_rank(struct histogram *histogram, uint64_t rank)
{
	size_t bucket;

	if (!rank)
		return 0;
	if (histogram->fine) {
		for (bucket = 0; rank > histogram->fine[bucket]; bucket++)
			rank -= histogram->fine[bucket];
		return fine_bucket_min(bucket);
	}
	if (!histogram->is_sorted)
		qsort(histogram->values, (size_t)histogram->count, sizeof(uint64_t),
		      compare_values);
	histogram->is_sorted = true;
	return histogram->values[rank - 1];
}

uint64_t histogram_bucket_min(unsigned int bucket)
{
	if (!bucket)
		return 0;
	return UINT64_C(1) << (bucket - 1);
}

uint64_t histogram_bucket_max(unsigned int bucket)
{
	if (!bucket)
		return 0;
	return UINT64_MAX >> (64 - bucket);
}
