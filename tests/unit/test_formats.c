// SPDX-License-Identifier: MIT
/* Which fields of a trace event are taken for pointers, and so are hidden. */
#include "unit.h"

#include "sample_tracepoints.h"

static void pointers_are_found(void **state)
{
	struct tracepoints tracepoints = { 0 };

	sample_tracepoints_init(&tracepoints);
	assert_int_equal(tracepoints.all[SAMPLE_START].fields[0].kind, FIELD_POINTER);
	assert_int_equal(tracepoints.all[SAMPLE_START].fields[1].kind, FIELD_NUMBER);
	assert_int_equal(tracepoints.all[SAMPLE_ODD].fields[0].kind, FIELD_POINTER);
	assert_int_equal(tracepoints.all[SAMPLE_ODD].fields[1].kind, FIELD_NUMBER);
	tracepoints_destroy(&tracepoints);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(pointers_are_found) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
