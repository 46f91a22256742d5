// SPDX-License-Identifier: MIT
#include "event.h"

#include <strings.h>

const struct event_info event_table[RS_TYPES] = {
#define X(id, name, group, tier, fields, has_text, needs, summary) \
	[RS_##id] = { #name, #group, summary, RS_##needs },
	RS_EVENTS(X)
#undef X
};

uint64_t events_in_group(const char *group)
{
	uint64_t events = 0;

	for_each_event_type(type)
		if (!strcasecmp(event_table[type].group, group))
			events |= RS_BIT(type);
	return events;
}

static uint64_t needed_by(enum rs_type type)
{
	uint64_t events = 0;

	for (; !(events & RS_BIT(type)); type = event_table[type].needs)
		events |= RS_BIT(type);
	return events;
}

uint64_t events_with_needs(uint64_t events)
{
	for_each_event_type(type)
		if (events & RS_BIT(type))
			events |= needed_by(type);
	return events;
}

uint64_t events_with_dependents(uint64_t events)
{
	for_each_event_type(type)
		if (events & needed_by(type))
			events |= RS_BIT(type);
	return events;
}
