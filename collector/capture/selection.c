// SPDX-License-Identifier: MIT
#include "capture/selection.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/suggest.h"
#include "model/syscalls.h"

#define SPACES " \t\r\n"
#define SEPARATORS "," SPACES

uint64_t default_events(void)
{
	char list[] = RS_DEFAULT_GROUPS;
	uint64_t events = 0;

	for (char *rest = list; rest;)
		events |= events_in_group(strsep(&rest, ","));
	return events;
}

static uint64_t event_named(const char *name)
{
	for_each_event_type(type)
		if (!strcasecmp(event_table[type].name, name))
			return RS_BIT(type);
	return 0;
}

static int fail_unknown_call(const char *name)
{
	struct suggestion suggestion = suggestion_for(name + strlen("sys_"));
	unsigned int count;
	const struct rs_syscall_row *rows = rs_syscall_table(&count);

	for (unsigned int row = 0; row < count; row++)
		suggestion_consider(&suggestion, rows[row].name);
	if (suggestion.best)
		return fail("unknown system call '%s'.\nDid you mean 'sys_%s'?", name,
			    suggestion.best);
	return fail("unknown system call '%s'.\nRecord them all with -e syscall.", name);
}

static int fail_unknown(const char *name)
{
	struct suggestion suggestion = suggestion_for(name);
	char call[128];

	if (!strncasecmp(name, "sys_", strlen("sys_")))
		return fail_unknown_call(name);
	snprintf(call, sizeof(call), "sys_%.100s", name);
	if (syscall_find(call) >= 0)
		return fail("unknown event '%s'.\nDid you mean the system call '%s'?", name, call);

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
	const int call = syscall_find(name);
	const uint64_t single = call >= 0 ? RS_BIT(RS_SYSCALL_ENTRY) : event_named(name);
	const uint64_t group = strcasecmp(name, "default") ? events_in_group(name) :
							     default_events();
	uint64_t removed;

	if (!single && !group)
		return fail_unknown(name);
	if (!selection->is_given)
		selection->events = sign ? default_events() : 0;
	selection->is_given = true;

	if (call >= 0)
		selection->calls.is_chosen[call] = sign != '-';
	else if ((single | group) & events_in_group("syscall"))
		memset(&selection->calls, sign != '-', sizeof(selection->calls));
	if (call >= 0 && sign == '-')
		return 0;

	if (sign != '-') {
		selection->events |= rs_with_needs(single | group);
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
	if (status->mismatched & RS_BIT(type))
		return "its tracepoint has a prototype that ringside does not know";
	if (status->absent & RS_BIT(RS_FAULT_END) && events_in_group("fault") & RS_BIT(type))
		return "this kernel was built without CONFIG_PERF_EVENTS";
	if (status->absent & RS_BIT(type))
		return "this kernel has no tracepoint for it";
	if (events_with_dependents(status->absent | status->mismatched) & RS_BIT(type))
		return "it needs another event, which is unavailable";
	return NULL;
}

int selection_resolve(const struct selection *selection, const struct module_status *status,
		      uint64_t *events)
{
	const uint64_t unavailable = events_with_dependents(status->absent | status->mismatched);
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
		if (asked & (group_is_lost ? events_in_group(info->group) : RS_BIT(type)))
			return fail("cannot record '%s': %s.\n"
				    "Leave it out. What is available is shown by: ringside list",
				    name, why_unavailable(status, type));
		/* That one architecture has a tracepoint and another does not is no news. */
		if (group_is_lost || !(status->absent & RS_BIT(type)))
			pr_warn("not recording '%s': %s.", name, why_unavailable(status, type));
		if (group_is_lost)
			wanted &= ~events_in_group(info->group);
	}
	return 0;
}
