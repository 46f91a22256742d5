// SPDX-License-Identifier: MIT
#include "capture/tracepoint_choice.h"

#include <errno.h>
#include <stdlib.h>

#include "capture/netlink.h"
#include "formats/filter.h"
#include "formats/format.h"
#include "system/tracefs.h"

#define PATTERN_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-:*?[]"

enum choice { NOT_CHOSEN, BY_PATTERN, BY_NAME };

/* The parts of "EVENT: EXPRESSION". */
struct filter_text {
	char event[MAX_SELECTION_ITEM];
	const char *expression;
};

/* The parts of "EVENT.FIELD[:KEY]". */
struct counter_text {
	char event[MAX_SELECTION_ITEM];
	struct text field, key;
};

/* The event's name has a colon too, so the last one before any space or operator ends it. */
static bool split_filter(struct filter_text *filter, const char *text)
{
	const char *colon;

	text += strspn(text, " ");
	colon = memrchr(text, ':', strspn(text, PATTERN_CHARACTERS));
	if (!colon || colon == text)
		return false;
	copy_text(filter->event, sizeof(filter->event), text, (size_t)(colon - text));
	filter->expression = colon + 1;
	return true;
}

static bool split_counter(struct counter_text *counter, const char *text)
{
	struct text rest = text_of(text);
	const struct text event = text_split(&rest, '.');

	copy_text(counter->event, sizeof(counter->event), event.start, event.size);
	counter->field = text_split(&rest, ':');
	counter->key = rest;
	return event.size && counter->field.size;
}

int tracepoint_options_add_filter(struct tracepoint_options *options, const char *text)
{
	struct filter_text filter;

	if (!split_filter(&filter, text))
		return fail("--filter '%s' does not begin with an event.\n"
			    "Give one such as: --filter 'i2c:i2c_write: addr == 0x50'",
			    text);
	if (options->filter_count == MAX_FILTERS)
		return fail(
			"there can be at most %d filters.\nOne can serve many events, as in 'i2c:*: adapter_nr == 1'.",
			MAX_FILTERS);
	options->filters[options->filter_count++] = text;
	return 0;
}

int tracepoint_options_add_counter(struct tracepoint_options *options, const char *text)
{
	struct counter_text counter;

	if (!split_counter(&counter, text))
		return fail("--counter '%s' is not EVENT.FIELD or EVENT.FIELD:KEY.\n"
			    "Give one such as: --counter gpio:gpio_value.value:gpio",
			    text);
	if (options->counter_count == MAX_FIELD_COUNTERS)
		return fail("there can be at most %d counters.\nLeave some out.",
			    MAX_FIELD_COUNTERS);
	options->counters[options->counter_count++] = text;
	return 0;
}

static bool has_filter(const char *text)
{
	return text[strspn(text, PATTERN_CHARACTERS)];
}

int tracepoint_options_add_trigger(struct tracepoint_options *options, const char *text)
{
	struct filter_text filter;

	if (has_filter(text) && split_filter(&filter, text))
		return tracepoint_options_add_filter(options, text);
	options->triggers[options->trigger_count++] = text;
	return 0;
}

bool tracepoint_is_meant_by(const struct tracepoint *tracepoint, const char *text)
{
	struct filter_text filter;

	if (has_filter(text) && split_filter(&filter, text))
		text = filter.event;
	return event_name_matches(text, tracepoint->name);
}

/* Applies one @pattern to @choices, which has an element for each event of the catalog. */
static int mark(const struct event_catalog *catalog, enum choice *choices, const char *pattern,
		bool adds)
{
	const enum choice choice = strpbrk(pattern, "*?[") ? BY_PATTERN : BY_NAME;
	bool has_matched = false;

	for (size_t i = 0; i < catalog->count; i++) {
		if (!event_name_matches(pattern, catalog->names[i]))
			continue;
		has_matched = true;
		if (adds)
			choices[i] = MAX(choices[i], choice);
		else
			choices[i] = NOT_CHOSEN;
	}
	if (!has_matched)
		return event_catalog_fail_unknown(catalog, pattern);
	return 0;
}

static int mark_lists(const struct event_catalog *catalog, enum choice *choices,
		      const struct selection *selection)
{
	for (size_t i = 0; i < selection->list_count; i++) {
		const char *list = selection->lists[i];
		struct selection_item item;

		while (selection_next_item(&list, &item))
			if (strchr(item.name, ':') &&
			    mark(catalog, choices, item.name, item.sign != '-'))
				return -1;
	}
	return 0;
}

/* A filter, a counter or a trigger turns its events on, unless --events has chosen among them. */
static int mark_needed(const struct event_catalog *catalog, enum choice *choices,
		       const char *pattern)
{
	for (size_t i = 0; i < catalog->count; i++)
		if (choices[i] && event_name_matches(pattern, catalog->names[i]))
			return 0;
	return mark(catalog, choices, pattern, true);
}

static int mark_all(const struct event_catalog *catalog, enum choice *choices,
		    const struct selection *selection, const struct tracepoint_options *options)
{
	struct counter_text counter;
	struct filter_text filter;

	if (mark_lists(catalog, choices, selection))
		return -1;
	for (size_t i = 0; i < options->filter_count; i++)
		if (split_filter(&filter, options->filters[i]) &&
		    mark_needed(catalog, choices, filter.event))
			return -1;
	for (size_t i = 0; i < options->counter_count; i++)
		if (split_counter(&counter, options->counters[i]) &&
		    mark_needed(catalog, choices, counter.event))
			return -1;
	for (size_t i = 0; i < options->trigger_count; i++)
		if (mark_needed(catalog, choices, options->triggers[i]))
			return -1;
	return 0;
}

static int read_formats(struct tracepoints *chosen, const struct event_catalog *catalog,
			const enum choice *choices)
{
	size_t count = 0;

	for (size_t i = 0; i < catalog->count; i++)
		if (choices[i])
			count++;
	if (count > RS_MAX_TRACEPOINTS)
		return fail("that is %zu trace events, and the limit is %d.\nChoose fewer systems.",
			    count, RS_MAX_TRACEPOINTS);
	for (size_t i = 0; i < catalog->count; i++) {
		const char *name = catalog->names[i];
		struct tracepoint tracepoint;

		if (!choices[i])
			continue;
		if (event_catalog_describe(catalog, name, &tracepoint))
			tracepoints_add(chosen, &tracepoint)->is_named = choices[i] == BY_NAME;
		else if (choices[i] == BY_NAME)
			return fail("cannot record '%s': its format cannot be read.\n"
				    "Leave it out, or build ringside with a newer libtraceevent.",
				    name);
		else
			pr_warn("not recording '%s': its format cannot be read.", name);
	}
	return 0;
}

static int apply_filter(struct tracepoints *chosen, const char *text)
{
	struct filter_text filter = { 0 };

	split_filter(&filter, text);
	for (size_t i = 0; i < chosen->count; i++)
		if (event_name_matches(filter.event, chosen->all[i].name) &&
		    filter_compile(&chosen->all[i], filter.expression))
			return -1;
	return 0;
}

static int add_counter(struct tracepoints *chosen, size_t index, const struct counter_text *text)
{
	const struct tracepoint *tracepoint = &chosen->all[index];
	const struct field_counter counter = { index, tracepoint_field(tracepoint, text->field),
					       tracepoint_field(tracepoint, text->key) };

	if (!counter.value)
		return tracepoint_fail_no_field(tracepoint, text->field);
	if (text->key.size && !counter.key)
		return tracepoint_fail_no_field(tracepoint, text->key);
	if (counter.value->kind > FIELD_HEX && !counter.value->name_count)
		return fail("the field '%s' of %s is no number, so it makes no counter.\n"
			    "It can be the key of one: --counter %s.FIELD:%s",
			    counter.value->name, tracepoint->name, tracepoint->name,
			    counter.value->name);
	if (chosen->counter_count == MAX_FIELD_COUNTERS)
		return fail("there can be at most %d counters.\nName fewer events in --counter.",
			    MAX_FIELD_COUNTERS);
	chosen->counters[chosen->counter_count++] = counter;
	return 0;
}

static int apply_counter(struct tracepoints *chosen, const char *text)
{
	struct counter_text counter;

	split_counter(&counter, text);
	for (size_t i = 0; i < chosen->count; i++)
		if (event_name_matches(counter.event, chosen->all[i].name) &&
		    add_counter(chosen, i, &counter))
			return -1;
	return 0;
}

static bool has_string_pointers(const struct tracepoints *chosen)
{
	for (size_t i = 0; i < chosen->count; i++)
		for (size_t n = 0; n < chosen->all[i].field_count; n++)
			if (chosen->all[i].fields[n].kind == FIELD_STRING_POINTER)
				return true;
	return false;
}

static void read_strings(struct tracepoints *chosen, const struct event_catalog *catalog)
{
	const struct contents strings = tracefs_read(catalog->tracefs, "printk_formats");

	if (strings.text)
		format_add_strings(chosen, (struct text){ strings.text, strings.size });
	free(strings.text);
}

static int choose(struct tracepoints *chosen, const struct event_catalog *catalog,
		  const struct selection *selection, const struct tracepoint_options *options)
{
	enum choice *choices = xcalloc(catalog->count, sizeof(*choices));
	int result = mark_all(catalog, choices, selection, options);

	if (!result)
		result = read_formats(chosen, catalog, choices);
	free(choices);
	for (size_t i = 0; i < options->filter_count && !result; i++)
		result = apply_filter(chosen, options->filters[i]);
	for (size_t i = 0; i < options->counter_count && !result; i++)
		result = apply_counter(chosen, options->counters[i]);
	if (!result && has_string_pointers(chosen))
		read_strings(chosen, catalog);
	return result;
}

int tracepoints_choose(struct tracepoints *chosen, const struct selection *selection,
		       const struct tracepoint_options *options)
{
	struct event_catalog catalog;
	int result;

	if (!tracepoints_are_wanted(selection, options))
		return 0;
	result = event_catalog_open(&catalog);
	if (!result)
		result = choose(chosen, &catalog, selection, options);
	event_catalog_close(&catalog);
	return result;
}

/* Takes the errno with which an event was refused. Returns 0 if the capture can do without it. */
static int take_refusal(struct tracepoint *tracepoint, const struct control *control, int error)
{
	const char *cause = strerror(error);

	if (error == ENOPKG)
		return fail(
			"cannot record '%s': this kernel was built without CONFIG_PERF_EVENTS.\n"
			"Set that. The groups of 'ringside list' work without it.",
			tracepoint->name);
	if (error == ENOMEM || error == ESRCH)
		return netlink_explain(control, error, "add a trace event");
	if (error == EPERM)
		cause = "the kernel lets no one sample it";
	if (tracepoint->is_named)
		return fail("cannot record '%s': %s.\nLeave it out.", tracepoint->name, cause);
	pr_warn("not recording '%s': %s.", tracepoint->name, cause);
	tracepoint->is_refused = true;
	return 0;
}

int tracepoints_attach(struct tracepoints *chosen, struct control *control, uint64_t token)
{
	struct event_catalog catalog = { .tracefs = -1 };
	int result = 0;

	if (chosen->count)
		catalog.tracefs = tracefs_open();
	for (size_t i = 0; i < chosen->count && !result; i++) {
		struct tracepoint *each = &chosen->all[i];
		const int error = control_tracepoint(control, token, (uint16_t)i, each->id,
						     each->filter, each->predicate_count);

		/* The kernel reuses the ids of a module that has gone, but now holds this one's. */
		if (!event_catalog_confirms(&catalog, each))
			result = fail(
				"the driver of '%s' was unloaded as recording began.\nTry again.",
				each->name);
		else if (error)
			result = take_refusal(each, control, error);
	}
	event_catalog_close(&catalog);
	tracepoints_pair(chosen);
	return result;
}
