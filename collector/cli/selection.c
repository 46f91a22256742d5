// SPDX-License-Identifier: MIT
#include "cli/selection.h"

#include <string.h>
#include <strings.h>

#include "cli/suggest.h"

#define SPACES " \t\r\n"
#define SEPARATORS "," SPACES

uint64_t default_events(void)
{
	return events_in_group("sched") | events_in_group("irq") | events_in_group("block") |
	       events_in_group("kmem");
}

static uint64_t event_named(const char *name)
{
	for_each_event_type(type)
		if (!strcasecmp(event_table[type].name, name))
			return RS_BIT(type);
	return 0;
}

static int fail_unknown(const char *name)
{
	struct suggestion suggestion = suggestion_for(name);

	for_each_event_type(type) {
		suggestion_consider(&suggestion, event_table[type].group);
		suggestion_consider(&suggestion, event_table[type].name);
	}
	if (suggestion.best)
		return fail(
			"unknown event '%s'.\nDid you mean '%s'? All are shown by: ringside list",
			name, suggestion.best);
	return fail("unknown event '%s'.\nThe events and groups are shown by: ringside list", name);
}

static int apply(struct selection *selection, char sign, const char *name)
{
	const uint64_t single = event_named(name), group = events_in_group(name);
	uint64_t removed;

	if (!single && !group)
		return fail_unknown(name);
	if (!selection->is_given)
		selection->events = sign ? default_events() : 0;
	selection->is_given = true;

	if (sign != '-') {
		selection->events |= events_with_needs(single | group);
		selection->named |= single;
		selection->named_groups |= group;
		return 0;
	}
	removed = events_with_dependents(single | group);
	if (removed & events_in_group(GROUP_ALWAYS))
		return fail("'%s' cannot be left out: threads would have no names.\n"
			    "Remove -%s from --events.",
			    name, name);
	selection->events &= ~removed;
	selection->named &= ~removed;
	selection->named_groups &= ~removed;
	return 0;
}

int selection_parse(struct selection *selection, const char *list)
{
	const char *at = list + strspn(list, SEPARATORS);

	do {
		char sign = '\0', name[128];
		size_t size;

		if (*at == '+' || *at == '-')
			sign = *at++;
		at += strspn(at, SPACES);
		size = strcspn(at, SEPARATORS);
		if (!size)
			return fail("a name is missing in --events '%s'.\n"
				    "Give groups or events, as in: -e sched,irq  or  -e +alloc",
				    list);
		copy_text(name, sizeof(name), at, size);
		if (apply(selection, sign, name))
			return -1;
		at += size;
		at += strspn(at, SEPARATORS);
	} while (*at);
	return 0;
}

const char *why_unavailable(const struct module_status *status, enum rs_type type)
{
	if (status->unfit & RS_BIT(type))
		return "its tracepoint has a prototype that ringside does not know";
	if (status->absent & RS_BIT(type))
		return "this kernel has no tracepoint for it";
	if (events_with_dependents(status->absent | status->unfit) & RS_BIT(type))
		return "it needs another event, which is unavailable";
	return NULL;
}

int selection_resolve(const struct selection *selection, const struct module_status *status,
		      uint64_t *events)
{
	const uint64_t unavailable = events_with_dependents(status->absent | status->unfit);
	uint64_t wanted = selection->is_given ? selection->events : default_events();

	wanted |= events_in_group(GROUP_ALWAYS);
	*events = wanted & ~unavailable;

	for_each_event_type(type) {
		const struct event_info *info = &event_table[type];
		const bool group_is_lost = !(events_in_group(info->group) & ~unavailable);
		const char *name = group_is_lost ? info->group : info->name;
		const uint64_t asked = selection->named |
				       (group_is_lost ? selection->named_groups : 0);

		if (!(wanted & unavailable & RS_BIT(type)))
			continue;
		if (asked & RS_BIT(type))
			return fail("cannot record '%s': %s.\n"
				    "Leave it out. What is available is shown by: ringside list",
				    name, why_unavailable(status, type));
		/* That one architecture has a tracepoint and another does not is no news. */
		if (group_is_lost || !(status->absent & RS_BIT(type)))
			warn("not recording '%s': %s.", name, why_unavailable(status, type));
		if (group_is_lost)
			wanted &= ~events_in_group(info->group);
	}
	return 0;
}
