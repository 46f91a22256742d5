// SPDX-License-Identifier: MIT
#include "unit.h"

#include "model/markers.h"
#include "model/syscalls.h"

static void assert_text(struct text text, const char *expected)
{
	assert_int_equal(text.size, strlen(expected));
	assert_memory_equal(text.start, expected, text.size);
}

static struct marker parsed(const char *text, enum marker_kind kind, const char *name)
{
	struct marker marker;

	assert_true(marker_parse(&marker, text_of(text), false));
	assert_int_equal(marker.kind, kind);
	assert_text(marker.name, name);
	return marker;
}

static void atrace_is_read_as_it_is_written(void **state)
{
	parsed("B|12|a|b c\r\n", MARKER_BEGIN, "a|b c");
	parsed("E", MARKER_END, "");
	parsed("E|12|a", MARKER_END, "a");
	assert_true(parsed("i||x", MARKER_INSTANT, "x").is_shared);
	assert_int_equal(parsed("C|1|a|b|-010", MARKER_COUNTER, "a|b").count, -10);
	assert_true(parsed("C|1|x|2.5e3", MARKER_COUNTER, "x").real == 2500);
	assert_int_equal(parsed("S|1|x|-1", MARKER_ASYNC_BEGIN, "x").id, UINT64_MAX);
	assert_int_equal(parsed("L|1|x|0xFf", MARKER_FLOW_LAST, "x").id, 255);
}

static void paths_are_joined_without_guessing_at_links(void **state)
{
	static const char *const cases[][3] = {
		{ "/a/b", "c", "/a/b/c" },	  { "/", "c/", "/c" },
		{ "/a/b", "../../..", "/" },	  { "/a/b", ".././/c", "/a/c" },
		{ "/a", "l/../c", "/a/l/../c" },  { "/a", "/abs", "/abs" },
		{ "pipe:[4]", "", "pipe:[4]" },	  { "", "alone", "alone" },
		{ ".../a", "../c", ".../a/../c" }
	};
	char joined[MAX_JOINED_PATH];

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_text(path_join(joined, text_of(cases[i][0]), text_of(cases[i][1])),
			    cases[i][2]);
}

static void every_call_has_one_number_and_a_name(void **state)
{
	unsigned int count;
	const struct rs_syscall_row *rows = rs_syscall_table(&count);

	assert_in_range(count, 400, RS_OTHER_CALLS);
	for (unsigned int row = 0; row < count; row++) {
		assert_int_equal(syscall_find(syscall_name((uint16_t)row).text), row);
		assert_in_range(strcspn(rows[row].shape, "!"), 0, RS_MAX_ARGS);
		for (unsigned int other = 0; other < row; other++)
			for (enum rs_abi abi = 0; abi < RS_ABIS; abi++)
				assert_true(rows[row].numbers[abi] < 0 ||
					    rows[row].numbers[abi] != rows[other].numbers[abi]);
	}
	for (int error = 1; error <= 133; error++)
		assert_true(errno_name(-error) || error == 41 || error == 58);
	assert_null(errno_name(2));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(atrace_is_read_as_it_is_written),
		cmocka_unit_test(paths_are_joined_without_guessing_at_links),
		cmocka_unit_test(every_call_has_one_number_and_a_name),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
