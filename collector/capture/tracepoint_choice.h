/* SPDX-License-Identifier: MIT */
/* Turns --events, --filter and --counter into a list of trace events, and attaches those. */
#ifndef CAPTURE_TRACEPOINT_CHOICE_H
#define CAPTURE_TRACEPOINT_CHOICE_H

#include "capture/event_catalog.h"
#include "capture/selection.h"

#define MAX_FILTERS 64

/* The values of --filter, --counter and --trigger, as they were typed. */
struct tracepoint_options {
	const char *filters[MAX_FILTERS];
	size_t filter_count;
	const char *counters[MAX_FIELD_COUNTERS];
	size_t counter_count;
	const char *triggers[MAX_FILTERS]; /* the events that triggers name without a filter */
	size_t trigger_count;
};

/* These check the form of a value, and keep it. They return 0, or -1 after saying why. */
int tracepoint_options_add_filter(struct tracepoint_options *options, const char *text);
int tracepoint_options_add_counter(struct tracepoint_options *options, const char *text);
int tracepoint_options_add_trigger(struct tracepoint_options *options, const char *text);

/* Returns whether @text, which is EVENT or 'EVENT: TEST', names @tracepoint. */
bool tracepoint_is_meant_by(const struct tracepoint *tracepoint, const char *text);

static inline bool tracepoints_are_wanted(const struct selection *selection,
					  const struct tracepoint_options *options)
{
	return selection->list_count || options->filter_count || options->counter_count ||
	       options->trigger_count;
}

/* Fills the empty @chosen. Returns 0, or -1 after saying why. Destroy it either way. */
int tracepoints_choose(struct tracepoints *chosen, const struct selection *selection,
		       const struct tracepoint_options *options);

/* Adds them to the capture that @token owns, and pairs them. Returns 0, or -1 after saying why. */
int tracepoints_attach(struct tracepoints *chosen, struct control *control, uint64_t token);

#endif
