// SPDX-License-Identifier: MIT
/* Tests the JSON writer byte for byte, since its output is public. */
#include <math.h>
#include <stdlib.h>

#include "base/json.h"
#include "unit.h"

static char *written;
static size_t written_size;

static struct json open_output(void)
{
	return json_output(open_memstream(&written, &written_size));
}

static void assert_wrote(const struct json *out, const char *expected)
{
	assert_int_equal(fclose(out->stream), 0);
	assert_string_equal(written, expected);
	free(written);
}

static void values_are_written_exactly(void **state)
{
	struct json out = open_output();
	struct json array = json_begin_array(&out, NULL, JSON_INLINE);

	json_put_uint(&array, NULL, 0);
	json_put_uint(&array, NULL, UINT64_MAX);
	json_put_int(&array, NULL, -1);
	json_put_int(&array, NULL, INT64_MIN);
	json_put_bool(&array, NULL, true);
	json_put_bool(&array, NULL, false);
	json_put_double(&array, NULL, 0.1);
	json_put_double(&array, NULL, INFINITY);
	json_put_double(&array, NULL, NAN);
	json_put_string(&array, NULL, NULL);
	json_end(&array);
	assert_wrote(&out, "[0, 18446744073709551615, -1, -9223372036854775808, true, false, 0.1, "
			   "null, null, null]\n");
}

static void keys_and_strings_are_escaped(void **state)
{
	struct json out = open_output();
	struct json object = json_begin_object(&out, NULL, JSON_INLINE);

	json_put_string(&object, "a", "\"\\\n\t\xc2\xb5\xff");
	json_put_key(&object, (struct text){ "b\"cut", 2 });
	json_put_text(&object, NULL, (struct text){ "x\0y", 3 });
	json_put_null(&object, "c");
	json_end(&object);
	assert_wrote(&out, "{\"a\": \"\\\"\\\\\\n\\u0009\xc2\xb5\\ufffd\", "
			   "\"b\\\"\": \"x\\u0000y\", \"c\": null}\n");
}

static void only_outermost_values_end_a_line(void **state)
{
	struct json out = open_output();

	for (unsigned int i = 0; i < 2; i++) {
		struct json line = json_begin_object(&out, NULL, JSON_INLINE);
		struct json args = json_begin_object(&line, "args", JSON_INLINE);

		json_end(&args);
		json_put_uint(&line, "ts", i);
		json_end(&line);
	}
	assert_wrote(&out, "{\"args\": {}, \"ts\": 0}\n{\"args\": {}, \"ts\": 1}\n");
}

/* Checks an array of the first @count integers. */
static void assert_layout(enum json_layout layout, unsigned int count, const char *expected)
{
	struct json out = open_output();
	struct json array = json_begin_array(&out, NULL, layout);

	for (unsigned int i = 0; i < count; i++)
		json_put_uint(&array, NULL, i);
	json_end(&array);
	assert_wrote(&out, expected);
}

static void each_layout_breaks_its_lines(void **state)
{
	assert_layout(JSON_OUTER, 2, "[\n  0,\n  1\n]\n");
	assert_layout(JSON_ROWS, 2, "[\n    0,\n    1\n  ]\n");
	assert_layout(JSON_ROWS, 0, "[]\n");
	assert_layout(JSON_SPREAD_ROWS, 2, "[\n    0,\n    1\n  ]\n");
	assert_layout(JSON_SPREAD_ROWS, 0, "[\n  ]\n");
	assert_layout(JSON_HANGING, 2, "[\n    0,\n    1]\n");
	assert_layout(JSON_HANGING, 0, "[]\n");
	assert_layout(JSON_RUN_ON, 2, "[0,\n  1]\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(values_are_written_exactly),
		cmocka_unit_test(keys_and_strings_are_escaped),
		cmocka_unit_test(only_outermost_values_end_a_line),
		cmocka_unit_test(each_layout_breaks_its_lines),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
