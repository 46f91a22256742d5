// SPDX-License-Identifier: MIT
/* Parses --trigger, whose form is KIND[:TIME][:NAME], and knows the events that each kind needs. */
#include "record/triggers.h"

#include <stdio.h>
#include <strings.h>

#include "base/suggest.h"
#include "base/units.h"
#include "model/syscalls.h"

#define EXAMPLES "timer:1ms, wakeup:5ms:THREAD, block:100ms, oom or marker:NAME"

/* With the events that they need, these are all that must be recorded for each kind to fire. */
static const enum rs_type *const events_of_kind[TRIGGER_KINDS] = {
	[TRIGGER_WAKEUP] = RS_EVENT_LIST(RS_WAKING),
	[TRIGGER_TIMER] = RS_EVENT_LIST(RS_WAKING, RS_HRTIMER_ENTRY),
	[TRIGGER_RUNNABLE] = RS_EVENT_LIST(RS_WAKING),
	[TRIGGER_BLOCKED] = RS_EVENT_LIST(RS_WAKING, RS_HRTIMER_ENTRY),
	[TRIGGER_SYSCALL] = RS_EVENT_LIST(RS_WAKING, RS_HRTIMER_ENTRY, RS_SYSCALL_ENTRY),
	[TRIGGER_SLICE] = RS_EVENT_LIST(RS_MARKER),
	[TRIGGER_IRQ] = RS_EVENT_LIST(RS_IRQ_ENTRY),
	[TRIGGER_SOFTIRQ] = RS_EVENT_LIST(RS_SOFTIRQ_ENTRY),
	[TRIGGER_BLOCK] = RS_EVENT_LIST(RS_BLOCK_ISSUE),
	[TRIGGER_OOM] = RS_EVENT_LIST(RS_OOM_KILL),
	[TRIGGER_MARKER] = RS_EVENT_LIST(RS_MARKER),
	[TRIGGER_LOG] = RS_EVENT_LIST(RS_LOG),
};

static bool parse_time_in(struct text typed, uint64_t *ns)
{
	char time[64];

	copy_text(time, sizeof(time), typed.start, typed.size);
	return parse_duration(time, ns) && *ns;
}

static int fail_unknown(const char *text)
{
	struct suggestion suggestion;
	char word[32];

	copy_text(word, sizeof(word), text, strcspn(text, ":"));
	suggestion = suggestion_for(word);
	for (enum trigger_kind kind = 0; kind < TRIGGER_KINDS; kind++)
		suggestion_consider(&suggestion, trigger_kind_names[kind]);
	if (suggestion.best && strlen(text) <= RS_MAX_MARKER)
		return fail(
			"unknown --trigger '%.60s'.\nDid you mean '%s'? Give one such as " EXAMPLES
			".",
			text, suggestion.best);
	return fail("unknown --trigger '%.60s'.\nGive one such as " EXAMPLES ".", text);
}

/* Any name that is not one of our own events is left to the kernel's trace events. */
static void find_event(struct trigger *trigger)
{
	trigger->type = RS_TRACEPOINT;
	trigger->call = syscall_find(trigger->name);
	if (trigger->call >= 0)
		trigger->type = RS_SYSCALL_ENTRY;
	for_each_event_type(type)
		if (!strcasecmp(event_table[type].name, trigger->name))
			trigger->type = type;
}

int trigger_parse(struct trigger *trigger, const char *text)
{
	struct text rest = text_of(text);
	const enum trigger_kind kind = trigger_kind_take(&rest);

	if (kind == TRIGGER_KINDS || strlen(text) > RS_MAX_MARKER)
		return fail_unknown(text);

	*trigger = (struct trigger){ .kind = kind, .text = text, .call = -1 };
	if (trigger_kind_has_time(kind) &&
	    !parse_time_in(text_split(&rest, ':'), &trigger->threshold))
		return fail("--trigger '%s' needs a time, with a unit.\nGive one as in %s:5ms.",
			    text, trigger_kind_names[kind]);
	if (rest.size && (kind == TRIGGER_IRQ || kind == TRIGGER_BLOCK || kind == TRIGGER_OOM))
		return fail("--trigger '%s' has too many parts.\nGive one such as " EXAMPLES ".",
			    text);
	if (rest.size)
		trigger->name = rest.start;
	if (kind != TRIGGER_EVENT)
		return 0;
	if (!trigger->name)
		return fail("--trigger '%s' needs an event.\n"
			    "Give one such as: --trigger 'event:i2c:i2c_result: ret < 0'",
			    text);
	find_event(trigger);
	return 0;
}

/* Returns whether @text is TIME, or begins with "TIME:" or ends with ":TIME". Then it sets @time. */
static bool find_time(struct text text, struct text *time, struct text *rest)
{
	const char *colon = memrchr(text.start, ':', text.size);
	uint64_t ns;

	*rest = text;
	*time = text_split(rest, ':');
	if (parse_time_in(*time, &ns))
		return true;
	if (!colon)
		return false;
	*rest = text_first(text, (size_t)(colon - text.start));
	*time = text;
	text_skip(time, rest->size + 1);
	return parse_time_in(*time, &ns);
}

static bool names_only_threads(enum trigger_kind kind)
{
	return kind <= TRIGGER_BLOCKED;
}

/* Returns how many characters a name must have at least, to match @pattern. */
static size_t shortest_match(const char *pattern)
{
	size_t size = 0;

	for (; *pattern; pattern++) {
		if (*pattern == '[' && strchr(pattern, ']'))
			pattern = strchr(pattern, ']');
		if (*pattern != '*' && *pattern != '\\')
			size++;
	}
	return size;
}

void trigger_check(const struct trigger *trigger, uint64_t duration)
{
	const char *text = trigger->text, *name = trigger->name;
	struct text time, rest;

	if (duration && trigger->threshold >= duration)
		pr_warn("--trigger '%s' can never fire in a --duration of %s.\nGive it a shorter time.",
			text, format_duration(duration).text);
	if (!name)
		return;
	if (trigger->kind == TRIGGER_MARKER && find_time(text_of(name), &time, &rest))
		pr_warn("--trigger '%s' takes no time, and fires only at a marker called '%s'.\n"
			"For a slice that lasts too long, give: --trigger slice:%.*s%s%.*s",
			text, name, (int)time.size, time.start, rest.size ? ":" : "",
			(int)rest.size, rest.start);
	else if (trigger_kind_has_time(trigger->kind) && find_time(text_of(name), &time, &rest))
		pr_warn("--trigger '%s' takes one time, and fires only for the name '%s'.\n"
			"Give it as %s:TIME or %s:TIME:NAME.",
			text, name, trigger_kind_names[trigger->kind],
			trigger_kind_names[trigger->kind]);
	else if (names_only_threads(trigger->kind) && strpbrk(name, "*?[") &&
		 shortest_match(name) >= RS_COMM_SIZE)
		pr_warn("--trigger '%s' can never fire: a thread's name has at most %d characters.\n"
			"Give a shorter pattern. The names are shown by: ps -eLo comm",
			text, RS_COMM_SIZE - 1);
}

struct rs_event_set trigger_events(const struct trigger *trigger)
{
	if (trigger->kind != TRIGGER_EVENT)
		return rs_events_with_needs(rs_events_from_list(events_of_kind[trigger->kind]));
	if (trigger->type == RS_TRACEPOINT)
		return rs_events_none();
	return rs_events_with_needs(rs_events_of(trigger->type));
}

struct rs_event_set trigger_evidence(const struct trigger *trigger)
{
	static const char *const groups[] = { "sched", "irq", "block", "timer", "workqueue" };
	const enum trigger_kind kind = trigger->kind;
	struct rs_event_set events = rs_events_of(RS_RECLAIM_BEGIN, RS_RECLAIM_END);

	if (kind == TRIGGER_OOM)
		return rs_events_none();
	for (size_t i = 0; i < ARRAY_SIZE(groups); i++)
		events = rs_events_or(events, events_in_group(groups[i]));
	/* Faults are frequent, and only these three measure the time that a thread spends in one. */
	if (kind == TRIGGER_BLOCKED || kind == TRIGGER_SYSCALL || kind == TRIGGER_SLICE)
		events = rs_events_or(events, events_in_group("fault"));
	return events;
}

void trigger_choose_calls(const struct trigger *trigger, struct rs_calls *calls)
{
	int call = trigger->call;

	if (trigger->kind != TRIGGER_SYSCALL && trigger->type != RS_SYSCALL_ENTRY &&
	    trigger->type != RS_SYSCALL_EXIT)
		return;
	/* Without the prefix, a name such as "sync" may be a thread's too. */
	if (trigger->kind == TRIGGER_SYSCALL && trigger->name)
		call = syscall_find(trigger->name);
	if (call >= 0)
		calls->is_chosen[call] = true;
	else
		memset(calls, true, sizeof(*calls));
}
