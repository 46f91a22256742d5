/* SPDX-License-Identifier: MIT */
/* Plans a merge: where each trace lies in time, and which traces are of one machine. */
#ifndef EDIT_MERGE_H
#define EDIT_MERGE_H

#include "edit/copier.h"

#define MAX_MERGED_TRACES 32

/* All zeros is a valid start. The arrays have an element for each trace. */
struct merge {
	/* The caller sets these. */
	size_t count;
	const char *paths[MAX_MERGED_TRACES];
	int64_t offsets[MAX_MERGED_TRACES]; /* corrections to their clocks, in nanoseconds */
	struct source sources[MAX_MERGED_TRACES]; /* The caller opens and closes each ->timeline. */

	/* merge_plan() sets these, and the rest of each source. */
	struct trace_info info; /* for the merged trace's header */
	struct trailer trailer;
	struct rs_cpu_count counts[MAX_CPUS]; /* what ->trailer points to */
	size_t base; /* the trace whose clock the merged one has */
	size_t boot; /* the trace whose boot those without a wall clock count from; or ->count */
	uint32_t pid_limit; /* the next machine's ->pid_base */
};

/*
 * Prepares @merge for copy_all(). Returns 0, or -1 after printing an error. The caller frees
 * ->info.tracepoint_names, and each source's ->machine_name, either way.
 */
int merge_plan(struct merge *merge);

/* These return when the trace @index starts and ends, on the merged trace's clock. */
int64_t merge_start_of(const struct merge *merge, size_t index);
int64_t merge_end_of(const struct merge *merge, size_t index);

/* Returns how many CPUs the machine of the trace @index has. An imported log has none. */
uint32_t merge_cpus_of(const struct merge *merge, size_t index);

/* Returns whether the trace @index has no wall clock, and is taken to be of the boot of ->boot. */
bool merge_counts_from_boot(const struct merge *merge, size_t index);

/* Returns whether the trace @index shares neither a time nor a boot with any other. */
bool merge_is_isolated(const struct merge *merge, size_t index);

#endif
