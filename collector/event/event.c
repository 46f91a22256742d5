// SPDX-License-Identifier: MIT
/* The names of the events, their groups and the kinds of stack. */
#include "event/event.h"

#include <strings.h>

const struct event_info event_table[RS_TYPES] = {
#define X(id, name, group, tier, fields, has_text, needs, summary) \
	[RS_##id] = { #name, #group, summary },
	RS_EVENTS(X)
#undef X
};

const char *const stack_kind_names[RS_STACK_KINDS] = {
	[RS_STACK_CPU] = "cpu",	    [RS_STACK_OFFCPU] = "offcpu", [RS_STACK_WAKER] = "waker",
	[RS_STACK_ALLOC] = "alloc", [RS_STACK_LOCK] = "lock",	  [RS_STACK_PROBE] = "probe",
	[RS_STACK_EVENT] = "event",
};

struct rs_event_set events_in_group(const char *group)
{
	struct rs_event_set events = { 0 };

	for_each_event_type(type)
		if (!strcasecmp(event_table[type].group, group))
			rs_events_add(&events, type);
	return events;
}
