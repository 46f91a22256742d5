/* SPDX-License-Identifier: MIT */
/* Which events `ringside print` shows. */
#ifndef REPORTS_EVENT_FILTER_H
#define REPORTS_EVENT_FILTER_H

#include "reader/reader.h"

/* A shell pattern for events, groups or slices. */
struct event_pattern {
	char *text; /* without its sign */
	bool excludes;
	bool has_matched;
};

/* All zeros lets every event through. */
struct event_filter {
	struct event_pattern *patterns; /* the last that matches decides */
	size_t pattern_count;
};

/* Adds the patterns of a @list with commas. Each may begin with + or -. */
void event_filter_add_list(struct event_filter *filter, const char *list);
void event_filter_destroy(struct event_filter *filter);

/* Returns whether the patterns let through an event that goes by the @count @names. */
bool event_filter_passes(struct event_filter *filter, const char *const *names, size_t count);

/* Does the same for the trace event SYSTEM:EVENT, which goes by each of those two parts as well. */
bool event_filter_passes_tracepoint(struct event_filter *filter, const char *name);

/*
 * After the last event, says why each pattern that has matched none did not. Returns -1 if one of
 * them is a known name misspelt, and otherwise 0.
 */
int event_filter_explain(const struct event_filter *filter, const struct trace_metadata *metadata);

#endif
