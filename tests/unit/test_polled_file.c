// SPDX-License-Identifier: MIT
/* The value of --poll, and the numbers in files. */
#include "unit.h"

#include "capture/polled_file.h"

static void assert_parsed(const char *text, const char *path, const char *which, uint64_t period)
{
	struct polled_file file;

	assert_int_equal(polled_file_parse(&file, text), 0);
	assert_true(text_is(file.name, "n") && text_is(file.path, path) &&
		    text_is(file.which, which));
	assert_int_equal(file.period, period);
}

static void a_path_may_have_an_at_sign(void **state)
{
	static const char *const bad[] = { "n", "=f", "n=", "n=f#", "n=f@", "n=f@10", "n=f@1us" };
	struct polled_file file;

	assert_parsed("n=/f", "/f", "", 100 * NS_PER_MS);
	assert_parsed("n=/soc@0/f", "/soc@0/f", "", 100 * NS_PER_MS);
	assert_parsed("n=/soc@0/f#Active(anon)@2s", "/soc@0/f", "Active(anon)", 2 * NS_PER_S);
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		assert_int_equal(polled_file_parse(&file, bad[i]), -1);
}

static void assert_reading(const char *contents, const char *which, int64_t value,
			   uint32_t decimals)
{
	struct rs_reading reading;

	assert_true(find_reading(&reading, contents, text_of(which)));
	assert_int_equal(reading.value, value);
	assert_int_equal(reading.decimals, decimals);
}

static void a_number_is_found_by_its_word_or_its_place(void **state)
{
	struct rs_reading reading;

	assert_reading("-42\n", "", -42, 0);
	assert_reading("0x1f\n", "", 31, 0);
	assert_reading("0.52 0.58 0.59 1/467\n", "2", 58, 2);
	assert_reading("Active: 5 kB\nActive(anon): 7 kB\n", "Active(anon)", 7, 0);
	assert_reading("some avg10=1.50 avg60=0.25\n", "avg60", 25, 2);
	assert_false(find_reading(&reading, "performance\n", text_of("")));
	assert_false(find_reading(&reading, "1 2\n", text_of("3")));
	assert_false(find_reading(&reading, "99999999999999999999\n", text_of("")));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_path_may_have_an_at_sign),
		cmocka_unit_test(a_number_is_found_by_its_word_or_its_place),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
