// SPDX-License-Identifier: MIT
/* Parses lists of groups, events and system calls, and checks them against the kernel. */
#include "capture/selection.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/suggest.h"
#include "capture/event_catalog.h"
#include "model/syscalls.h"

#define SPACES " \t\r\n"
#define SEPARATORS "," SPACES

struct rs_event_set default_events(void)
{
	char list[] = RS_DEFAULT_GROUPS;
	struct rs_event_set events = { 0 };

	for (char *rest = list; rest;)
		events = rs_events_or(events, events_in_group(strsep(&rest, ",")));
	return events;
}

/* Returns the set of the one event called @name, or else an empty set. */
static struct rs_event_set event_named(const char *name)
{
	if (syscall_find(name) >= 0)
		return rs_events_of(RS_SYSCALL_ENTRY);
	for_each_event_type(type)
		if (!strcasecmp(event_table[type].name, name))
			return rs_events_of(type);
	return rs_events_none();
}

/* Returns the events of the group called @name, or else an empty set. */
static struct rs_event_set group_named(const char *name)
{
	if (!strcasecmp(name, "default"))
		return default_events();
	return events_in_group(name);
}

static int fail_unknown_call(const char *name)
{
	const char *nearest = syscall_nearest(name);

	if (nearest)
		return fail("unknown system call '%s'.\nDid you mean 'sys_%s'?", name, nearest);
	return fail("unknown system call '%s'.\nRecord them all with -e syscall.", name);
}

/*
 * Takes @name for a trace event or a system of them, and suggests the nearest. With @must_match, it
 * does so only if @name is exactly that. Returns whether it has.
 */
static bool suggest_trace_event(const char *name, bool must_match)
{
	struct event_catalog catalog;
	bool suggests = !event_catalog_try_open(&catalog) && !must_match;

	for (size_t i = 0; i < catalog.count && !suggests; i++)
		suggests = event_name_matches(name, catalog.names[i]) ||
			   event_system_is(catalog.names[i], name);
	if (suggests)
		event_catalog_fail_unknown(&catalog, name);
	event_catalog_close(&catalog);
	return suggests;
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
	if (suggest_trace_event(name, suggestion.best))
		return -1;
	if (suggestion.best)
		return fail(
			"unknown event '%s'.\nDid you mean '%s'? All are shown by: ringside list",
			name, suggestion.best);
	return fail("unknown event '%s'.\nThe events and groups are shown by: ringside list", name);
}

/* Removes the events that @name stands for, and all that need them. */
static int remove_events(struct selection *selection, struct rs_event_set meant, const char *name)
{
	const struct rs_event_set removed = rs_events_with_dependents(meant);

	if (rs_events_intersect(removed, events_in_group(GROUP_ALWAYS)))
		return fail("'%s' cannot be left out: threads would have no names.\n"
			    "Remove -%s from --events.",
			    name, name);
	selection->events = rs_events_andnot(selection->events, removed);
	selection->removed = rs_events_or(selection->removed, removed);
	selection->named = rs_events_andnot(selection->named, removed);
	selection->named_groups = rs_events_andnot(selection->named_groups, removed);
	return 0;
}

/* Applies one item of a list. @sign is '+', '-' or 0. */
static int apply_item(struct selection *selection, char sign, const char *name)
{
	const struct rs_event_set single = event_named(name), group = group_named(name);
	const struct rs_event_set meant = rs_events_or(single, group);
	const int call = syscall_find(name);
	const bool adds = sign != '-';

	if (rs_events_empty(meant) && !strchr(name, ':'))
		return fail_unknown(name);
	/* A sign on the very first item changes the default. Without one, the list replaces it. */
	if (!selection->is_given && sign)
		selection->events = default_events();
	selection->is_given = true;

	if (call >= 0)
		selection->calls.is_chosen[call] = adds;
	else if (rs_events_intersect(meant, events_in_group("syscall")))
		memset(&selection->calls, adds, sizeof(selection->calls));

	/* Leaving out one system call keeps the events, which the other calls need. */
	if (!adds && call >= 0)
		return 0;
	if (!adds)
		return remove_events(selection, meant, name);
	selection->events = rs_events_or(selection->events, rs_events_with_needs(meant));
	selection->named = rs_events_or(selection->named, single);
	selection->named_groups = rs_events_or(selection->named_groups, group);
	return 0;
}

bool selection_next_item(const char **list, struct selection_item *item)
{
	const char *at = *list + strspn(*list, SEPARATORS);
	size_t size;

	item->sign = '\0';
	if (*at == '+' || *at == '-')
		item->sign = *at++;
	at += strspn(at, SPACES);
	size = strcspn(at, SEPARATORS);
	copy_text(item->name, sizeof(item->name), at, size);
	*list = at + size + strspn(at + size, SEPARATORS);
	return size;
}

int selection_parse(struct selection *selection, const char *list)
{
	struct selection_item item;
	const char *rest = list;

	do {
		if (!selection_next_item(&rest, &item))
			return fail("a name is missing in --events '%s'.\n"
				    "Give groups or events, as in: -e sched,irq  or  -e +alloc",
				    list);
		if (apply_item(selection, item.sign, item.name))
			return -1;
	} while (*rest);

	if (!strchr(list, ':'))
		return 0;
	if (selection->list_count == MAX_SELECTION_LISTS)
		return fail("--events can be given at most %d times.\nJoin the lists with commas.",
			    MAX_SELECTION_LISTS);
	selection->lists[selection->list_count++] = list;
	return 0;
}

const char *why_unavailable(const struct module_status *status, enum rs_type type)
{
	const struct rs_event_set unavailable = module_status_unavailable(status);
	const struct rs_event_set faults = events_in_group("fault");

	if (rs_events_has(&status->mismatched, type))
		return "its tracepoint has a prototype that ringside does not know";
	if (rs_events_has(&status->absent, RS_FAULT_END) && rs_events_has(&faults, type))
		return "this kernel was built without CONFIG_PERF_EVENTS";
	if (rs_events_has(&status->absent, type))
		return "this kernel has no tracepoint for it";
	if (rs_events_has(&unavailable, type))
		return "it needs another event, which is unavailable";
	return NULL;
}

int selection_resolve(const struct selection *selection, const struct module_status *status,
		      struct rs_event_set *events)
{
	const struct rs_event_set unavailable = module_status_unavailable(status);
	struct rs_event_set wanted = selection->is_given ? selection->events : default_events();

	wanted = rs_events_or(wanted, events_in_group(GROUP_ALWAYS));
	*events = rs_events_andnot(wanted, unavailable);

	for_each_event_type(type) {
		const struct event_info *info = &event_table[type];
		const struct rs_event_set group = events_in_group(info->group);
		const bool group_is_lost = rs_events_subset(group, unavailable);
		const char *name = group_is_lost ? info->group : info->name;
		bool was_asked_for;

		if (!rs_events_has(&wanted, type) || !rs_events_has(&unavailable, type))
			continue;
		if (group_is_lost)
			was_asked_for = rs_events_intersect(
				group, rs_events_or(selection->named, selection->named_groups));
		else
			was_asked_for = rs_events_has(&selection->named, type);
		if (was_asked_for)
			return fail("cannot record '%s': %s.\n"
				    "Leave it out. What is available is shown by: ringside list",
				    name, why_unavailable(status, type));
		/* Some tracepoints exist on one architecture alone, so their absence is no news. */
		if (group_is_lost || !rs_events_has(&status->absent, type))
			pr_warn("not recording '%s': %s.", name, why_unavailable(status, type));
		if (group_is_lost)
			wanted = rs_events_andnot(wanted, group);
	}
	return 0;
}
