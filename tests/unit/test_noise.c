// SPDX-License-Identifier: MIT
/* The test that tells a change from noise, against the table of Student's t. */
#include "unit.h"

#include "metrics/noise.h"

/* Returns @count values about @mean. Their variance is 1 if @count is odd. */
static struct runs runs_about(double mean, size_t count)
{
	struct runs runs = { .values = { mean }, .count = count };

	for (size_t i = 1; i < count; i++)
		runs.values[i] = mean + (i % 2 ? 1 : -1);
	return runs;
}

static void the_critical_values(void **state)
{
	/* The distance is t times the square root of 1/a + 1/b. */
	static const struct {
		size_t a, b;
		double chance, distance;
	} table[] = {
		{ 3, 3, 0.05, 2.776 * 0.8165 },	  { 5, 5, 0.05, 2.306 * 0.6325 },
		{ 5, 5, 0.001, 5.041 * 0.6325 },  { 5, 1, 0.01, 4.604 * 1.0954 },
		{ 11, 11, 0.01, 2.845 * 0.4264 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(table); i++) {
		const struct runs old = runs_about(100, table[i].a);
		const struct runs near = runs_about(100 + 0.995 * table[i].distance, table[i].b);
		const struct runs far = runs_about(100 - 1.005 * table[i].distance, table[i].b);

		assert_false(runs_differ(&old, &near, table[i].chance));
		assert_true(runs_differ(&old, &far, table[i].chance));
	}
}

static void too_few_runs_tell_nothing(void **state)
{
	const struct runs old = runs_about(1, 3), new = runs_about(1000, 2);

	assert_false(runs_differ(&old, &new, 0.05));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_critical_values),
		cmocka_unit_test(too_few_runs_tell_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
