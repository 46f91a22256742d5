// SPDX-License-Identifier: MIT
/* Reads the isolated CPUs from sysfs, and takes them out of our affinity. */
#include "system/affinity.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/contents.h"

static cpu_set_t isolated;
static cpu_set_t given; /* our affinity at the start */
static bool has_moved;

void cpu_list_parse(const char *list, cpu_set_t *cpus)
{
	while (isdigit((unsigned char)*list)) {
		char *end;
		const unsigned long first = strtoul(list, &end, 10);
		unsigned long last = first;

		if (*end == '-')
			last = strtoul(end + 1, &end, 10);
		for (unsigned long cpu = first; cpu <= last && cpu < CPU_SETSIZE; cpu++)
			CPU_SET(cpu, cpus);
		if (*end != ',')
			return;
		list = end + 1;
	}
}

/* A kernel that lacks a kind of isolation lacks its file too. */
static void add_isolated(const char *path)
{
	char *list = contents_of_file(path).text;

	if (list)
		cpu_list_parse(list, &isolated);
	free(list);
}

/* Sets our affinity to those of @cpus that are not isolated. Returns false if none can be used. */
static bool move_within(cpu_set_t cpus)
{
	CPU_OR(&cpus, &cpus, &isolated);
	CPU_XOR(&cpus, &cpus, &isolated);
	return !sched_setaffinity(0, sizeof(cpus), &cpus);
}

void affinity_leave_isolated(void)
{
	cpu_set_t all;

	add_isolated("/sys/devices/system/cpu/isolated");
	add_isolated("/sys/devices/system/cpu/nohz_full");
	if (!any_cpu_is_isolated() || sched_getaffinity(0, sizeof(given), &given))
		return;

	memset(&all, 0xff, sizeof(all));
	has_moved = move_within(given) || move_within(all);
	if (!has_moved)
		pr_warn("ringside has to run on an isolated CPU, because it is allowed no other.\n"
			"Start it outside this cpuset.");
}

void affinity_restore(void)
{
	if (has_moved)
		sched_setaffinity(0, sizeof(given), &given);
}

bool cpu_is_isolated(uint32_t cpu)
{
	return cpu < CPU_SETSIZE && CPU_ISSET(cpu, &isolated);
}

bool any_cpu_is_isolated(void)
{
	return CPU_COUNT(&isolated) > 0;
}
