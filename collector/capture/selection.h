/* SPDX-License-Identifier: MIT */
/* Which events to record: the argument of --events, and what the kernel can give. */
#ifndef CAPTURE_SELECTION_H
#define CAPTURE_SELECTION_H

#include "capture/control.h"
#include "event/event.h"

struct selection {
	bool is_given;
	uint64_t events;
	struct rs_calls calls;
	uint64_t named; /* asked for by their own name */
	uint64_t named_groups; /* asked for by their group's */
};

uint64_t default_events(void);

/* Adds one --events list to a selection that starts out as zeros. */
int selection_parse(struct selection *selection, const char *list);

/* Leaves out what this kernel lacks; or fails, if the user asked for just that. */
int selection_resolve(const struct selection *selection, const struct module_status *status,
		      uint64_t *events);

/* Returns NULL if the event can be recorded. */
const char *why_unavailable(const struct module_status *status, enum rs_type type);

#endif
