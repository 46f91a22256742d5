/* SPDX-License-Identifier: MIT */
/* Which events to record: the argument of --events, and what the kernel can give. */
#ifndef CAPTURE_SELECTION_H
#define CAPTURE_SELECTION_H

#include "capture/control.h"
#include "event/event.h"

struct selection {
	bool is_given;
	struct rs_event_set events;
	struct rs_calls calls;
	struct rs_event_set named; /* asked for by their own name */
	struct rs_event_set named_groups; /* asked for by their group's */
};

struct rs_event_set default_events(void);

/* Adds one --events list to a selection that starts out as zeros. */
int selection_parse(struct selection *selection, const char *list);

/* Leaves out what this kernel lacks; or fails, if the user asked for just that. */
int selection_resolve(const struct selection *selection, const struct module_status *status,
		      struct rs_event_set *events);

/* Returns NULL if the event can be recorded. */
const char *why_unavailable(const struct module_status *status, enum rs_type type);

#endif
