/* SPDX-License-Identifier: MIT */
/* A trace as text, an event a line. */
#ifndef REPORTS_LISTING_H
#define REPORTS_LISTING_H

#include "reports/report.h"

struct listing {
	struct timeline *timeline;
	bool is_json;
	/* Of events, groups or slices. One that begins with - leaves out. */
	char **patterns;
	size_t pattern_count;
	bool has_cpus;
	bool cpus[MAX_CPUS];
};

/* Returns how many events it has printed. */
uint64_t listing_print(const struct listing *listing);

#endif
