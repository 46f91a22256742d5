// SPDX-License-Identifier: MIT
/* The input is a list of CPUs, as sysfs gives it. */
#include "fuzz.h"
#include "system/affinity.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *list = xcalloc(size + 1, 1);
	cpu_set_t cpus;

	memcpy(list, data, size);
	CPU_ZERO(&cpus);
	cpu_list_parse(list, &cpus);
	assert(!CPU_COUNT(&cpus) || (list[0] >= '0' && list[0] <= '9'));
	free(list);
	return 0;
}
