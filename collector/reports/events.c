// SPDX-License-Identifier: MIT
/* Counts the events that `print` lists, by name and by any of their fields, and sums up another. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/escape.h"
#include "base/suggest.h"
#include "reports/kinds.h"
#include "reports/value_names.h"

/* Further keys are added up as one. */
#define MAX_KEYS 100000
#define MAX_SEEN_FIELDS 4096

struct events {
	const struct report_options *options;
	struct event_list list;
	/* By event and key. A histogram has no sign, so values below 0 are kept apart, negated. */
	struct aggregation values, negatives;
	struct aggregation fields; /* the names that were seen, to suggest one */
	uint64_t matched; /* events that have all the fields that were asked for */
};

static const struct annotation *find_argument(const struct listed_event *event, struct text name)
{
	for (size_t i = 0; i < event->te.annotation_count; i++)
		if (text_equals(event->te.annotations[i].name.text, name))
			return &event->te.annotations[i];
	return NULL;
}

/* Sets @field to an argument, or else to what every event has. Returns false if there is none. */
static bool find_field(const struct listed_event *event, struct text name, struct annotation *field)
{
	const struct annotation *argument = find_argument(event, name);

	*field = (struct annotation){ .name.text = name };
	if (argument)
		*field = *argument;
	else if (text_is(name, "thread"))
		*field = (struct annotation){ .kind = VALUE_STRING,
					      .value.text = text_of(thread_name(event->thread)) };
	else if (text_is(name, "name") && event->te.name.text.size)
		*field = (struct annotation){ .kind = VALUE_STRING, .value = event->te.name };
	else if (text_is(name, "tid") && event->thread)
		field->number = event->thread->tid;
	else if (text_is(name, "pid") && event->thread)
		field->number = event->thread->pid;
	else if (text_is(name, "cpu") && event->cpu != NO_CPU)
		field->number = event->cpu;
	else if (text_is(name, "duration") && event->ends_slice)
		field->number = (int64_t)event->duration;
	else
		return false;
	return true;
}

static void put_key_part(FILE *to, const struct events *events, const struct listed_event *event,
			 const struct annotation *field)
{
	const struct value_meaning meaning =
		value_meaning_of(event, timeline_metadata(events->list.timeline), field);

	if (meaning.name[0])
		fputs(meaning.name, to);
	else if (field->kind == VALUE_STRING)
		fwrite(field->value.text.start, 1, field->value.text.size, to);
	else if (field->kind == VALUE_DOUBLE)
		fprintf(to, "%.15g", field->real);
	else if (meaning.is_hex)
		fprintf(to, "0x%" PRIx64, (uint64_t)field->number);
	else if (field->kind == VALUE_UINT)
		fprintf(to, "%" PRIu64, (uint64_t)field->number);
	else
		fprintf(to, "%" PRId64, field->number);
}

/* Writes the values of the --by fields into @key. Returns false if the event lacks one of them. */
static bool make_key(const struct events *events, const struct listed_event *event, FILE *key)
{
	struct annotation field;

	rewind(key);
	for (struct text rest = text_of(events->options->by); rest.size;) {
		if (!find_field(event, text_trim(text_split(&rest, ',')), &field))
			return false;
		put_key_part(key, events, event, &field);
		if (rest.size)
			fputc(' ', key);
	}
	return true;
}

static bool read_value(const struct listed_event *event, const char *name, int64_t *value)
{
	struct annotation field;

	if (!find_field(event, text_of(name), &field) || field.kind == VALUE_STRING ||
	    field.kind == VALUE_DOUBLE)
		return false;
	*value = field.number;
	return true;
}

static void take_event(struct events *events, const struct listed_event *event, FILE *key_stream,
		       const char *key_text)
{
	const char *measured = events->options->value;
	const struct text name = text_of(event->name);
	struct stats *stats;
	int64_t value = 0;
	struct text key;

	for (size_t i = 0; i < event->te.annotation_count && !events->matched; i++)
		if (events->fields.count < MAX_SEEN_FIELDS)
			aggregation_get(&events->fields, event->te.annotations[i].name.text,
					text_of(""));
	if (!make_key(events, event, key_stream) ||
	    (measured && !read_value(event, measured, &value)))
		return;
	events->matched++;
	fflush(key_stream);
	key = (struct text){ key_text, MIN((size_t)ftell(key_stream), MAX_KEY_SIZE) };
	if (events->values.count >= MAX_KEYS && !aggregation_has(&events->values, name, key))
		key = text_of("(others)");
	stats = aggregation_get(&events->values, name, key);
	if (!measured)
		stats_add(stats, 0, event->time);
	else if (value >= 0)
		stats_quantize(stats, (uint64_t)value, event->time);
	else
		stats_quantize(aggregation_get(&events->negatives, name, key), -(uint64_t)value,
			       event->time);
}

/* An event that was recorded and never came has a row too. */
static void add_silent_events(struct events *events, const char *recorded)
{
	for (struct text rest = text_of(recorded); rest.size;) {
		char name[MAX_KEY_SIZE];
		const struct text each = text_split(&rest, ',');

		copy_text(name, sizeof(name), each.start, each.size);
		if (event_filter_passes_tracepoint(events->list.filter, name))
			aggregation_get(&events->values, each, text_of(""));
	}
}

static void add_counts(struct report *report, const struct events *events)
{
	static const struct column plain[] = {
		{ "count", "count", AS_COUNT },
		{ "first at s", "first_ts", AS_TIME },
		{ "event", "event", AS_TEXT },
		{ NULL, "key", AS_TEXT },
	};
	static const struct column keyed[] = {
		{ "count", "count", AS_COUNT },
		{ "first at s", "first_ts", AS_TIME },
		{ "event", "event", AS_TEXT },
		{ "key", "key", AS_TEXT },
	};
	struct table table = *events->options->by ? TABLE(keyed) : TABLE(plain);

	for (size_t i = 0; i < events->values.count; i++) {
		const struct stats *stats = events->values.stats[i];

		table_add(&table, NUMBER(stats->count), NUMBER(stats->max_time), TEXT(stats->name),
			  TEXT(stats->detail));
	}
	report_add_table(report, "events", &table, "count");
}

/* Returns the value whose place is @rank, from 1, among the negated @below and then the @above. */
static int64_t value_at(struct stats *below, struct stats *above, uint64_t rank)
{
	if (rank == 1 && below->count)
		return (int64_t)-below->max;
	if (rank <= below->count)
		return (int64_t)-histogram_at_rank(below->histogram, below->count + 1 - rank);
	if (rank == below->count + above->count)
		return (int64_t)above->max;
	return (int64_t)histogram_at_rank(above->histogram, rank - below->count);
}

static void add_values(struct report *report, struct events *events)
{
	static const struct column columns[] = {
		{ "count", "count", AS_COUNT }, { "sum", "sum", AS_SIGNED },
		{ "min", "min", AS_SIGNED },	{ NULL, "mean", AS_SIGNED },
		{ "p50", "p50", AS_SIGNED },	{ NULL, "p90", AS_SIGNED },
		{ "p99", "p99", AS_SIGNED },	{ "max", "max", AS_SIGNED },
		{ "event", "event", AS_TEXT },	{ "key", "key", AS_TEXT },
	};
	struct table table = TABLE(columns);

	for (size_t i = 0; i < events->values.count; i++) {
		struct stats *above = events->values.stats[i], none = { 0 }, *below = &none;
		const struct text name = text_of(above->name), key = text_of(above->detail);
		uint64_t count, sum;

		if (aggregation_has(&events->negatives, name, key))
			below = aggregation_get(&events->negatives, name, key);
		count = below->count + above->count;
		sum = above->total - below->total;
		if (!count)
			continue;
		table_add(&table, NUMBER(count), NUMBER(sum), NUMBER(value_at(below, above, 1)),
			  NUMBER((int64_t)sum / (int64_t)count),
			  NUMBER(value_at(below, above, percentile_rank(count, 500))),
			  NUMBER(value_at(below, above, percentile_rank(count, 900))),
			  NUMBER(value_at(below, above, percentile_rank(count, 990))),
			  NUMBER(value_at(below, above, count)), TEXT(above->name),
			  TEXT(above->detail));
	}
	report_add_table(report, "events", &table, "count");
	report_add_histograms(report, &events->values,
			      events->negatives.count ? "Values from 0 up" : events->options->value,
			      false);
	report_add_histograms(report, &events->negatives, "Negated values", false);
	report->sections[report->count - 1].key = "negative_histograms";
	events->values = events->negatives = (struct aggregation){ 0 };
}

/* No event has had all the fields. Names the first that none has had, if it can. */
static int fail_no_field(const struct events *events, const char *list)
{
	static const char *const common[] = { "thread", "name", "tid", "pid", "cpu", "duration" };

	for (struct text rest = text_of(list); rest.size;) {
		char *typed = printable(text_trim(text_split(&rest, ','))), *nearest = NULL;
		struct suggestion suggestion = suggestion_for(typed);
		bool is_known;

		for (size_t i = 0; i < events->fields.count; i++)
			suggestion_consider(&suggestion, events->fields.stats[i]->name);
		for (size_t i = 0; i < ARRAY_SIZE(common); i++)
			suggestion_consider(&suggestion, common[i]);
		is_known = suggestion.best && !strcmp(suggestion.best, typed);
		if (suggestion.best)
			nearest = printable(text_of(suggestion.best));
		if (!is_known && nearest)
			pr_err("no event here has the field '%s'.\nDid you mean '%s'?", typed,
			       nearest);
		else if (!is_known)
			pr_err("no event here has the field '%s'.\nThe fields are shown by: ringside print",
			       typed);
		free(typed);
		free(nearest);
		if (!is_known)
			return -1;
	}
	return 0;
}

static int check_matches(const struct events *events)
{
	const struct report_options *options = events->options;

	if (events->matched || !events->fields.count)
		return 0;
	if (fail_no_field(events, options->by) ||
	    fail_no_field(events, options->value ? options->value : ""))
		return -1;
	return fail("no one event has all of these fields, with a whole number for --value.\n"
		    "The fields are shown by: ringside print");
}

static int count_events(struct report *report, struct events *events,
			const struct trace_metadata *metadata)
{
	const struct report_options *options = events->options;
	const struct listed_event *event;
	char key[MAX_KEY_SIZE + 1];
	FILE *key_stream = fmemopen(key, sizeof(key), "w");

	if (!key_stream)
		out_of_memory();
	while ((event = event_list_next(&events->list)))
		take_event(events, event, key_stream, key);
	fclose(key_stream);
	if (event_filter_explain(events->list.filter, metadata) || check_matches(events))
		return -1;
	if (metadata->info.tracepoint_names && !*options->by && !options->value)
		add_silent_events(events, metadata->info.tracepoint_names);
	if (options->value)
		add_values(report, events);
	else
		add_counts(report, events);
	return 0;
}

int report_events(struct report *report, struct timeline *timeline,
		  const struct report_options *options)
{
	struct events *events = xcalloc(1, sizeof(*events));
	struct event_filter *filter = xcalloc(1, sizeof(*filter));
	struct report_options completed = *options;
	int result;

	if (!completed.by)
		completed.by = "";
	for (size_t i = 0; i < options->events.count; i++)
		event_filter_add_list(filter, options->events.texts[i]);
	events->options = &completed;
	events->list.timeline = timeline;
	events->list.filter = filter;
	result = count_events(report, events, timeline_metadata(timeline));
	aggregation_destroy(&events->values);
	aggregation_destroy(&events->negatives);
	aggregation_destroy(&events->fields);
	event_filter_destroy(filter);
	free(filter);
	free(events);
	return result;
}
