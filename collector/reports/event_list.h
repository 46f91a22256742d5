/* SPDX-License-Identifier: MIT */
/* Lists a trace's events one by one, each with a name and arguments, for `ringside print`. */
#ifndef REPORTS_EVENT_LIST_H
#define REPORTS_EVENT_LIST_H

#include "analysis/timeline.h"
#include "reports/event_filter.h"

struct listed_event {
	uint64_t time;
	const char *name; /* such as "sched_switch" or "syscall_entry" */
	const char *group; /* "" if the table of events is to be asked instead */
	enum rs_type source; /* its name in `list`, if that is another; or 0 */
	int cpu; /* or NO_CPU */
	const struct thread *thread; /* in which it happened, or NULL */
	const struct thread *target; /* that a switch runs or a waking wakes, or NULL */
	bool ends_slice;
	uint64_t duration; /* of that slice */
	struct track_event te; /* its arguments, and the name of its slice or counter if any */
};

/* The caller sets the first two members, and zeroes the rest. */
struct event_list {
	struct timeline *timeline; /* open, and not yet run */
	struct event_filter *filter;

	const struct item *item; /* behind ->event; the timeline has not taken it yet */
	struct listed_event event;
	char stack_text[MAX_STACK_TEXT]; /* the argument of a sample */
	char tracepoint_name[MAX_TRACEPOINT_NAME];
};

/* Returns the next event, which is valid until the next call; or NULL at the end. */
const struct listed_event *event_list_next(struct event_list *list);

#endif
