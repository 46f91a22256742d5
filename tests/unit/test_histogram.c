// SPDX-License-Identifier: MIT
/* Tests the percentiles and the buckets of a histogram. */
#include "unit.h"

#include "reports/aggregation.h"

static void percentiles_are_exact_and_then_close(void **state)
{
	const uint64_t counts[] = { 1, 1000, MAX_EXACT_VALUES, 4 * MAX_EXACT_VALUES };

	for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
		const uint64_t count = counts[i];
		struct stats stats = { 0 };

		/* This adds each multiple of 1000 up to 1000 * count once, out of order. */
		for (uint64_t step = 0; step < count; step++)
			stats_quantize(&stats, 1000 * (step * 7919 % count + 1), step);
		for (unsigned int permille = 1; permille <= 1000; permille += 37) {
			const uint64_t exact = 1000 * ((count * permille + 999) / 1000);
			uint64_t least = exact;

			if (count > MAX_EXACT_VALUES)
				least -= exact / 100;
			assert_in_range(histogram_percentile(stats.histogram, permille), least,
					exact);
		}
		assert_int_equal(stats.max, 1000 * count);
		histogram_free(stats.histogram);
	}
}

static void each_bucket_holds_its_own_bounds(void **state)
{
	struct histogram *histogram = xcalloc(1, sizeof(*histogram));
	uint64_t next = 0;

	for (unsigned int bucket = 0; bucket < HISTOGRAM_BUCKETS; bucket++) {
		assert_int_equal(histogram_bucket_min(bucket), next);
		histogram_add(histogram, histogram_bucket_min(bucket));
		histogram_add(histogram, histogram_bucket_max(bucket));
		assert_int_equal(histogram->buckets[bucket], 2);
		next = histogram_bucket_max(bucket) + 1;
	}
	assert_int_equal(histogram_percentile(histogram, 1000), UINT64_MAX);
	histogram_free(histogram);
}

/* Together the parts hold more values than all histograms may keep exactly. */
static void merged_percentiles_are_bounded_on_both_sides(void **state)
{
	struct stats parts[10] = { 0 }, sum = { 0 };
	const uint64_t count = ARRAY_SIZE(parts) * MAX_EXACT_VALUES, exact = 1000 * count / 2;

	for (uint64_t step = 0; step < count; step++)
		stats_quantize(&parts[step / MAX_EXACT_VALUES], 1000 * (step + 1), step);
	assert_true(!parts[0].histogram->fine && parts[9].histogram->fine);
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		stats_merge(&sum, &parts[i]);
		histogram_free(parts[i].histogram);
	}
	assert_int_equal(sum.histogram->count, count);
	assert_int_equal(sum.max_time, count - 1);
	assert_in_range(histogram_percentile(sum.histogram, 500), exact - exact / 100, exact);
	assert_in_range(histogram_percentile_at_most(sum.histogram, 500), exact,
			exact + exact / 100);
	histogram_free(sum.histogram);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(percentiles_are_exact_and_then_close),
		cmocka_unit_test(each_bucket_holds_its_own_bounds),
		cmocka_unit_test(merged_percentiles_are_bounded_on_both_sides),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
