// SPDX-License-Identifier: MIT
#include "unit.h"

#include "reports/tally.h"

static void percentiles_are_exact_and_then_close(void **state)
{
	const uint64_t counts[] = { 1, 1000, MAX_EXACT_VALUES, 4 * MAX_EXACT_VALUES };

	for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
		const uint64_t count = counts[i],
			       slack = count > MAX_EXACT_VALUES ? 100 : UINT64_MAX;
		struct tally tally = { 0 };

		/* Each of 1000 to 1000 * count once, out of order. */
		for (uint64_t step = 0; step < count; step++)
			tally_spread(&tally, 1000 * (step * 7919 % count + 1), step);
		for (unsigned int permille = 1; permille <= 1000; permille += 37) {
			const uint64_t exact = 1000 * ((count * permille + 999) / 1000);

			assert_in_range(distribution_permille(tally.distribution, permille),
					exact - exact / slack, exact);
		}
		assert_int_equal(tally.max, 1000 * count);
		distribution_destroy(tally.distribution);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(
		percentiles_are_exact_and_then_close) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
