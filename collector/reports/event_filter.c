// SPDX-License-Identifier: MIT
#include "reports/event_filter.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <strings.h>

#include "base/escape.h"
#include "base/suggest.h"
#include "model/slice_kinds.h"
#include "model/syscalls.h"

static void add_pattern(struct event_filter *filter, struct text text, bool excludes)
{
	filter->patterns = make_room(filter->patterns, filter->pattern_count,
				     sizeof(*filter->patterns));
	filter->patterns[filter->pattern_count++] = (struct event_pattern){
		.text = xasprintf("%.*s", (int)text.size, text.start),
		.excludes = excludes,
	};
}

static void add_item(struct event_filter *filter, struct text pattern)
{
	const bool excludes = text_starts_with(pattern, "-");

	if (excludes || text_starts_with(pattern, "+"))
		text_skip(&pattern, 1);
	add_pattern(filter, pattern, excludes);
	if (!text_is(pattern, "default"))
		return;
	for (struct text rest = text_of(RS_DEFAULT_GROUPS); rest.size;)
		add_pattern(filter, text_split(&rest, ','), excludes);
}

/* Only commas divide this list, because a slice's name may have spaces. */
void event_filter_add_list(struct event_filter *filter, const char *list)
{
	for (struct text rest = text_of(list); rest.size;) {
		const struct text item = text_trim(text_split(&rest, ','));

		if (item.size)
			add_item(filter, item);
	}
}

void event_filter_destroy(struct event_filter *filter)
{
	for (size_t i = 0; i < filter->pattern_count; i++)
		free(filter->patterns[i].text);
	free(filter->patterns);
}

bool event_filter_passes(struct event_filter *filter, const char *const *names, size_t count)
{
	/* A list that begins by excluding starts out from every event. */
	bool passes = !filter->pattern_count || filter->patterns[0].excludes;

	for (size_t i = 0; i < filter->pattern_count; i++) {
		struct event_pattern *pattern = &filter->patterns[i];

		for (size_t n = 0; n < count; n++) {
			if (fnmatch(pattern->text, names[n], FNM_CASEFOLD))
				continue;
			pattern->has_matched = true;
			passes = !pattern->excludes;
			break;
		}
	}
	return passes;
}

bool event_filter_passes_tracepoint(struct event_filter *filter, const char *name)
{
	struct text rest = text_of(name);
	const struct text first = text_split(&rest, ':');
	char system[MAX_TRACEPOINT_NAME];
	const char *const names[] = { name, system, rest.start,
				      slice_kinds[SLICE_TRACEPOINT].group };

	copy_text(system, sizeof(system), first.start, first.size);
	return event_filter_passes(filter, names, ARRAY_SIZE(names));
}

/* Returns whether @pattern means a trace event that was recorded. If not, it finds the nearest. */
static bool find_tracepoint(const struct trace_info *info, const char *pattern,
			    char nearest[MAX_TRACEPOINT_NAME])
{
	struct event_pattern only = { .text = (char *)pattern };
	struct event_filter filter = { .patterns = &only, .pattern_count = 1 };
	struct suggestion suggestion = suggestion_for(pattern);
	char name[MAX_TRACEPOINT_NAME];

	for (struct text rest = text_of(info->tracepoint_names ? info->tracepoint_names : "");
	     rest.size;) {
		const struct text each = text_split(&rest, ',');

		copy_text(name, sizeof(name), each.start, each.size);
		if (event_filter_passes_tracepoint(&filter, name))
			return true;
		suggestion_consider(&suggestion, name);
		if (suggestion.best == name)
			suggestion.best = memcpy(nearest, name, sizeof(name));
	}
	return false;
}

static void warn_of_tracepoint(const char *name, const char *nearest)
{
	char *shown = printable(text_of(nearest));

	if (*shown)
		pr_warn("'%s' was not recorded. Did you mean '%s'?", name, shown);
	else
		pr_warn("'%s' was not recorded. Record with: -e +%s", name, name);
	free(shown);
}

/* Returns the events that `record -e` takes @name for. */
static struct rs_event_set events_named(const char *name)
{
	if (syscall_find(name) >= 0)
		return rs_events_of(RS_SYSCALL_ENTRY);
	for_each_event_type(type)
		if (!strcasecmp(event_table[type].name, name))
			return rs_events_of(type);
	return events_in_group(name);
}

/* Returns the known name that is nearest to @name, which may be itself; or NULL. */
static const char *nearest_name(const char *name)
{
	static const char *const others[] = { "default", "counter", "sample", "poll" };
	struct suggestion suggestion = suggestion_for(name);

	for_each_event_type(type) {
		suggestion_consider(&suggestion, event_table[type].group);
		suggestion_consider(&suggestion, event_table[type].name);
	}
	for (enum slice_kind kind = 0; kind < SLICE_KINDS; kind++) {
		const struct slice_kind_info *info = &slice_kinds[kind];
		const char *const names[] = { info->group, info->begin, info->end, info->instant };

		for (size_t i = 0; i < ARRAY_SIZE(names); i++)
			if (names[i] && !strcasecmp(names[i], name))
				return name;
	}
	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		suggestion_consider(&suggestion, others[i]);
	return suggestion.best;
}

/* A slice can have any name, so one that is unknown is an error only if it is near a known one. */
static int explain_unknown(const char *name)
{
	const char *nearest = nearest_name(name);

	if (!strncasecmp(name, "sys_", strlen("sys_")) && syscall_nearest(name))
		return fail("unknown system call '%s'.\nDid you mean 'sys_%s'?", name,
			    syscall_nearest(name));
	if (nearest && strcasecmp(nearest, name) != 0)
		return fail("no event, group or slice is called '%s'.\nDid you mean '%s'?", name,
			    nearest);
	if (!nearest)
		pr_warn("no event, group or slice is called '%s' here.", name);
	return 0;
}

static int explain(const char *name, const struct trace_metadata *metadata)
{
	const struct rs_event_set events = events_named(name);
	char nearest[MAX_TRACEPOINT_NAME] = "";

	if (strpbrk(name, "*?[") || find_tracepoint(&metadata->info, name, nearest))
		return 0;
	if (strchr(name, ':')) {
		warn_of_tracepoint(name, nearest);
		return 0;
	}
	if (rs_events_empty(events))
		return explain_unknown(name);
	if (metadata->is_ours && !rs_events_intersect(events, metadata->info.events))
		pr_warn("'%s' was not recorded. Record with: -e +%s", name, name);
	else if (rs_events_subset(events, rs_events_of(RS_BLOCK_START, RS_BLOCK_MERGE)))
		pr_warn("a trace keeps no '%s': it only shapes the slices that 'report block' sums.",
			name);
	return 0;
}

int event_filter_explain(const struct event_filter *filter, const struct trace_metadata *metadata)
{
	int result = 0;

	for (size_t i = 0; i < filter->pattern_count; i++)
		if (!filter->patterns[i].has_matched)
			result |= explain(filter->patterns[i].text, metadata);
	return result;
}
