// SPDX-License-Identifier: MIT
/* Tests the reading of sysfs's lists of CPUs. */
#include "unit.h"

#include "system/affinity.h"

static void lists_name_their_cpus_and_no_others(void **state)
{
	static const struct {
		const char *list;
		uint32_t mask; /* of CPUs 0 to 31 */
		int count;
	} cases[] = {
		{ "\n", 0, 0 },
		{ "(null)\n", 0, 0 },
		{ "0\n", 0x1, 1 },
		{ "1,4-7,12\n", 0x10f2, 6 },
		{ "31-4095\n", 0x80000000, CPU_SETSIZE - 31 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		cpu_set_t cpus;

		CPU_ZERO(&cpus);
		cpu_list_parse(cases[i].list, &cpus);
		assert_int_equal(CPU_COUNT(&cpus), cases[i].count);
		for (unsigned int cpu = 0; cpu < 32; cpu++)
			assert_int_equal(CPU_ISSET(cpu, &cpus), cases[i].mask >> cpu & 1);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(lists_name_their_cpus_and_no_others) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
