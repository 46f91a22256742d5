/* SPDX-License-Identifier: MIT */
/* The traces that `diff` compares: which they are, and whether they were recorded alike. */
#ifndef CLI_DIFF_RUNS_H
#define CLI_DIFF_RUNS_H

#include "metrics/comparison.h"

/* All zeros is an empty list. */
struct run_list {
	char *paths[SIDES * MAX_RUNS]; /* the old ones, and then the new */
	size_t count;

	/* The first run, and what has been said of the others. */
	struct trace_info first;
	uint32_t warned;
	bool all_last_for_command;
};

void run_list_destroy(struct run_list *list);

/* Adds the trace @path, or those in that folder. Returns how many; or 0, after saying why. */
size_t run_list_add(struct run_list *list, const char *path);

/* Takes the run @index, once it is open. It warns of loss, and of how it is unlike the first. */
void run_list_inspect(struct run_list *list, size_t index, const struct timeline *timeline);

#endif
