/* SPDX-License-Identifier: MIT */
/* A profile is a weight for each callstack in each thread. It becomes a call tree. */
#ifndef REPORTS_PROFILE_H
#define REPORTS_PROFILE_H

#include "reports/kinds.h"

/* The total for one stack in the threads of one name. */
struct weighted_stack {
	const struct callstack *stack;
	uint64_t weight;
	void *data; /* for the profile's user */
	char thread[];
};

/* Equal stacks are summed before the tree is built, so that patterns are tried once on each. */
struct profile {
	struct map stacks; /* struct weighted_stack, by stack and thread name */
};

void profile_init(struct profile *profile);
void profile_destroy(struct profile *profile);

/* Returns the entry for @stack in the threads called @thread, which has no weight if it is new. */
struct weighted_stack *profile_entry(struct profile *profile, struct text thread,
				     const struct callstack *stack);

/* Returns whether --include and --exclude let @entry through. */
bool profile_wants(const struct report_options *options, const struct weighted_stack *entry);

/* Adds the profile to @report as the call tree "tree", reshaped as @options ask. */
void report_add_profile(struct report *report, const struct profile *profile,
			const struct report_options *options, const char *title, const char *unit);

#endif
