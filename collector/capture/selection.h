/* SPDX-License-Identifier: MIT */
/* Which events to record: the argument of --events, and what the kernel can give. */
#ifndef CAPTURE_SELECTION_H
#define CAPTURE_SELECTION_H

#include "capture/control.h"
#include "event/event.h"

#define MAX_SELECTION_ITEM 128
#define MAX_SELECTION_LISTS 64

/* What the --events options add up to. It starts as zeros. */
struct selection {
	bool is_given; /* if not, the default events are meant */
	struct rs_event_set events;
	struct rs_calls calls;
	struct rs_event_set named; /* the events that were asked for by their own name */
	struct rs_event_set named_groups; /* those that were asked for by their group's */
	struct rs_event_set removed; /* those that were left out with a minus */
	/* The lists that have some SYSTEM:EVENT. tracepoint_choice.c applies those items. */
	const char *lists[MAX_SELECTION_LISTS];
	size_t list_count;
};

struct selection_item {
	char sign; /* '+', '-' or 0 */
	char name[MAX_SELECTION_ITEM];
};

/* Takes the first item off @list. Returns false if that has no name, as at the list's end. */
bool selection_next_item(const char **list, struct selection_item *item);

/* Returns the events of RS_DEFAULT_GROUPS. */
struct rs_event_set default_events(void);

/* Applies one --events @list, which must outlive @selection. Returns 0, or -1 after saying why. */
int selection_parse(struct selection *selection, const char *list);

/*
 * Sets @events to those of @selection that this kernel has. Returns 0, or -1 after saying why if
 * the user named an event that it lacks, or a group of which it has nothing.
 */
int selection_resolve(const struct selection *selection, const struct module_status *status,
		      struct rs_event_set *events);

/* Returns the reason why @type cannot be recorded, which is a constant, or NULL if it can. */
const char *why_unavailable(const struct module_status *status, enum rs_type type);

#endif
