// SPDX-License-Identifier: MIT
/* Tests how sizes, durations and counts are parsed and formatted. */
#include "unit.h"

#include "base/units.h"

struct example {
	const char *text;
	uint64_t value;
};

/* @parse must accept each of @good and refuse each of @bad. Both lists end with a NULL text. */
static void check_parser(bool (*parse)(const char *, uint64_t *), const struct example *good,
			 const char *const *bad)
{
	uint64_t value;

	for (; good->text; good++) {
		assert_true(parse(good->text, &value));
		assert_int_equal(value, good->value);
	}
	for (; *bad; bad++)
		assert_false(parse(*bad, &value));
}

static void sizes_are_read_as_typed(void **state)
{
	static const struct example good[] = {
		{ "4M", 4 << 20 },
		{ "4MiB", 4 << 20 },
		{ "4096k", 4 << 20 },
		{ " 4 mb ", 4 << 20 },
		{ "1.5K", 1536 },
		{ ".5G", 1 << 29 },
		{ "65536", 65536 },
		{ "010k", 10 << 10 },
		{ "99999999999T", UINT64_MAX },
		{ "99999999999999999999999", UINT64_MAX },
		{ 0 },
	};
	static const char *const bad[] = { "",	   "M",	   "-4M", "4X",	  "4M4", "1e6",
					   "0x10", "1,5M", "nan", "1..5", NULL };

	check_parser(parse_size, good, bad);
}

static void times_are_read_as_typed(void **state)
{
	static const struct example good[] = {
		{ "1.5s", 1500 * NS_PER_MS },
		{ "200ms", 200 * NS_PER_MS },
		{ "2m", 120 * NS_PER_S },
		{ "2 MIN", 120 * NS_PER_S },
		{ "1m30s", 90 * NS_PER_S },
		{ "0.1s", 100 * NS_PER_MS },
		{ "5\xc2\xb5s", 5000 },
		{ "999999999999h", UINT64_MAX },
		{ 0 },
	};
	static const char *const bad[] = { "", "10", "s", "1m30", "-1s", "1 parsec", "infs", NULL };

	check_parser(parse_duration, good, bad);
}

static void figures_are_written_for_people(void **state)
{
	assert_string_equal(format_size(0).text, "0 bytes");
	assert_string_equal(format_size(4 << 20).text, "4 MiB");
	assert_string_equal(format_size(1536).text, "1.5 KiB");
	assert_string_equal(format_size(UINT64_MAX).text, "16.0 EiB");
	assert_string_equal(format_duration(1500000).text, "1.5 ms");
	assert_string_equal(format_duration(90 * NS_PER_S).text, "90.0 s");
	assert_string_equal(format_count(999).text, "999");
	assert_string_equal(format_count(1000).text, "1,000");
	assert_string_equal(format_count(UINT64_MAX).text, "18,446,744,073,709,551,615");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sizes_are_read_as_typed),
		cmocka_unit_test(times_are_read_as_typed),
		cmocka_unit_test(figures_are_written_for_people),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
