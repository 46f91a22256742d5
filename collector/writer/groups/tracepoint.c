// SPDX-License-Identifier: MIT
/*
 * Any trace event, with its fields as arguments: an instant, or else one end of a slice. These are
 * TrackEvents, because Perfetto only lists its generic ftrace events, and does not draw them.
 */
#include <stdio.h>
#include <stdlib.h>

#include "writer/field_annotations.h"
#include "writer/group.h"
#include "writer/open_pairs.h"

/* The interned ids of an event's strings. */
struct event_ids {
	uint32_t generation;
	uint32_t name; /* of an instant */
	uint32_t name_as_value; /* for "began_by" or "ended_by" */
	uint32_t slice_name;
	bool has_counters;
	struct field_ids {
		uint32_t key;
		uint32_t key_in_end; /* Perfetto keeps one argument of each name for a slice. */
	} fields[];
};

struct tracepoint_state {
	struct event_ids **ids; /* by number; each is NULL until its first event */
	struct shown_cache *shown;
	struct open_pairs pairs;
	struct map counters[MAX_FIELD_COUNTERS]; /* struct counter, by a hash of its key */
	uint64_t counters_parent;
};

/* The state of each thread and each CPU is a pointer to its struct pair_owner, or NULL. */
static struct pair_owner *owner_in(struct pair_owner **state)
{
	if (!*state)
		*state = xcalloc(1, sizeof(**state));
	return *state;
}

static void free_owner(struct pair_owner **state)
{
	if (*state)
		lanes_destroy(&(*state)->lanes);
	free(*state);
}

/* Our reader tells "end.FIELD" from any real field. Perfetto shows it as "end_FIELD". */
static uint32_t intern_key_in_end(struct writer *writer, uint64_t time, const char *name)
{
	char *renamed = xasprintf(END_PREFIX "%s", name);
	const uint32_t id = tracks_intern(&writer->tracks, time, INTERNED_KEY, text_of(renamed));

	free(renamed);
	return id;
}

static COLD void intern_ids(struct writer *writer, uint64_t time, size_t number)
{
	const struct tracepoints *tracepoints = writer->info.tracepoints;
	const struct tracepoint *own = &tracepoints->all[number];
	struct tracepoint_state *state = group_state(writer, GROUP_TRACEPOINT);
	struct tracks *tracks = &writer->tracks;
	struct event_ids *ids = state->ids[number];

	if (!ids)
		ids = xcalloc(1, sizeof(*ids) + own->field_count * sizeof(ids->fields[0]));
	state->ids[number] = ids;
	ids->generation = tracks->generation;
	ids->name = tracks_intern(tracks, time, INTERNED_NAME, text_of(own->name));
	if (own->role)
		ids->name_as_value = tracks_intern(tracks, time, INTERNED_VALUE,
						   text_of(own->name));
	if (own->role == PAIR_BEGIN)
		ids->slice_name = tracks_intern(tracks, time, INTERNED_NAME,
						text_of(own->slice_name));
	for (size_t i = 0; i < own->field_count; i++) {
		const char *name = own->fields[i].name;

		ids->fields[i].key = tracks_intern(tracks, time, INTERNED_KEY, text_of(name));
		ids->fields[i].key_in_end = ids->fields[i].key;
		if (own->role == PAIR_END &&
		    tracepoint_field(&tracepoints->all[own->partner], text_of(name)))
			ids->fields[i].key_in_end = intern_key_in_end(writer, time, name);
	}
	for (size_t i = 0; i < tracepoints->counter_count; i++)
		ids->has_counters |= tracepoints->counters[i].tracepoint == number;
}

/* Returns the counter for the @key of a field, or NULL if there are too many keys. */
static struct counter *counter_for(struct writer *writer, uint64_t time, size_t index,
				   struct text key)
{
	const struct field_counter *wanted = &writer->info.tracepoints->counters[index];
	const char *event = writer->info.tracepoints->all[wanted->tracepoint].name;
	struct tracepoint_state *state = group_state(writer, GROUP_TRACEPOINT);
	struct map *counters = &state->counters[index];
	struct tracks *tracks = &writer->tracks;
	struct counter *counter;

	if (!counters->entries)
		map_init(counters);
	counter = map_find(counters, text_hash(key, 0))->pointer;
	if (counter || counters->count == MAX_COUNTER_KEYS)
		return counter;
	if (!state->counters_parent)
		state->counters_parent = tracks_add(tracks, time, 0, "Event counters");
	counter = map_get(counters, text_hash(key, 0), sizeof(*counter));
	if (wanted->key)
		*counter = counter_add(tracks, SEQUENCE_DERIVED, time, state->counters_parent,
				       UNIT_NONE, "%s.%s %s=%.*s", event, wanted->value->name,
				       wanted->key->name, (int)key.size, key.start);
	else
		*counter = counter_add(tracks, SEQUENCE_DERIVED, time, state->counters_parent,
				       UNIT_NONE, "%s.%s", event, wanted->value->name);
	return counter;
}

/* Every value is written, even one that repeats the last, so that points can be counted. */
static NOINLINE void write_counters(struct writer *writer, uint64_t time, size_t number,
				    struct text record)
{
	const struct tracepoints *tracepoints = writer->info.tracepoints;
	char room[MAX_FIELD_TEXT];

	for (size_t i = 0; i < tracepoints->counter_count; i++) {
		const struct field_counter *wanted = &tracepoints->counters[i];
		struct text key = text_of("");
		struct counter *counter;
		uint64_t value;

		if (wanted->tracepoint != number || !field_is_present(wanted->value, record))
			continue;
		value = field_number(wanted->value, record);
		if (field_looks_like_address(wanted->value, value))
			continue;
		if (wanted->key)
			key = field_show_as_text(writer, wanted->key, record, room);
		counter = counter_for(writer, time, i, key);
		if (!counter) {
			writer->totals.excess_counter_values++;
			continue;
		}
		counter->has_value = false;
		counter_set(&writer->tracks, counter, time, (int64_t)value);
	}
}

/* Where an event goes, and as what. */
struct placement {
	uint64_t track;
	enum te_type type;
	enum str_id flag; /* why an event of a pair is an instant, or STR_NONE */
};

/* Finds the slice that @event begins or ends. @instant is where it goes if there is none. */
static NOINLINE struct placement place_in_pair(struct writer *writer, struct cpu *cpu,
					       const struct event *event, uint64_t instant)
{
	const struct rs_tracepoint *fields = event->fields;
	const struct tracepoint *all = writer->info.tracepoints->all, *own = &all[fields->number];
	const size_t index = own->role == PAIR_BEGIN ? fields->number : own->partner;
	struct tracepoint_state *state = group_state(writer, GROUP_TRACEPOINT);
	struct task *task = tasks_get(&writer->tasks, event->tid);
	const bool is_in_thread = instant == task->track;
	const struct text record = { event->text, event->text_size };
	struct open_pair pair = { .begin = &all[index], .key = pair_key(own, record) };
	char name[64] = "";

	if (is_in_thread)
		pair.owner = owner_in(task_state(writer, task, GROUP_TRACEPOINT));
	else
		pair.owner = owner_in(cpu_state(cpu, GROUP_TRACEPOINT));
	if (own->role == PAIR_END) {
		pair.lane = open_pairs_take(&state->pairs, index, &pair);
		if (!pair.lane)
			return (struct placement){ instant, TE_INSTANT, STR_UNPAIRED_END };
		return (struct placement){ pair.lane, TE_SLICE_END, STR_NONE };
	}
	if (!writer_can_pair(writer, RS_TIER_BULK))
		return (struct placement){ instant, TE_INSTANT, STR_CUT };

	open_pairs_make_room(&state->pairs, &writer->tracks, event->time, index, &pair);
	if (!pair.owner->lanes.free_count && is_in_thread)
		snprintf(name, sizeof(name), "%s events", task->name);
	else if (!pair.owner->lanes.free_count)
		snprintf(name, sizeof(name), "Interrupt events Cpu %u", cpu->number);
	pair.lane = lanes_take(&pair.owner->lanes, &writer->tracks, event->time,
			       is_in_thread ? task->track : cpus_track(writer, event->time),
			       text_of(name));
	open_pairs_add(&state->pairs, &pair);
	return (struct placement){ pair.lane, TE_SLICE_BEGIN, STR_NONE };
}

static void handle_tracepoint(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct tracepoint_state *state = group_state(writer, GROUP_TRACEPOINT);
	const struct text record = { event->text, event->text_size };
	const struct rs_tracepoint *fields = event->fields;
	struct shown_value values[MAX_EVENT_FIELDS];
	struct placement place = { .type = TE_INSTANT };
	const struct tracepoint *tracepoint;
	const struct event_ids *ids;
	struct te_builder builder;
	uint32_t callstack, name;
	size_t count;

	if (unlikely(!state->ids || fields->number >= writer->info.tracepoints->count))
		return;
	tracepoint = &writer->info.tracepoints->all[fields->number];
	ids = state->ids[fields->number];
	if (unlikely(!ids || ids->generation != writer->tracks.generation)) {
		intern_ids(writer, event->time, fields->number);
		ids = state->ids[fields->number];
	}
	count = tracepoint->field_count;
	fields_show(writer, state->shown, event->time, tracepoint, record, values);
	callstack = callstack_take_id(writer, cpu, event, RS_STACK_EVENT, fields->irq_context);
	if (unlikely(ids->has_counters))
		write_counters(writer, event->time, fields->number, record);

	place.track = slice_stack_of_event(writer, cpu, event, fields->irq_context)->track;
	name = ids->name;
	if (tracepoint->role) {
		place = place_in_pair(writer, cpu, event, place.track);
		if (place.type != TE_INSTANT)
			name = ids->slice_name;
	}
	builder = te_open_inline(&writer->output, SEQUENCE_RECORDED, event->time, place.track,
				 place.type, name);
	te_category(&builder, STR_TRACEPOINT);
	for (size_t i = 0; i < count; i++) {
		const struct field_ids *keys = &ids->fields[i];

		if (likely(values[i].type))
			te_annotate(&builder,
				    place.type == TE_SLICE_END ? keys->key_in_end : keys->key,
				    values[i].type, values[i].number);
	}
	if (place.type == TE_SLICE_BEGIN)
		te_interned(&builder, STR_BEGAN_BY, ids->name_as_value);
	else if (place.type == TE_SLICE_END)
		te_interned(&builder, STR_ENDED_BY, ids->name_as_value);
	else if (place.flag)
		te_flag(&builder, place.flag);
	if (callstack && place.type != TE_SLICE_END) {
		te_interned(&builder, STR_STACK, callstack);
		te_callstack(&builder, callstack, 0);
	} else if (callstack) {
		te_interned(&builder, STR_END_STACK, callstack);
	}
	te_close(&builder);
}

static void tracepoint_gap_begin(struct writer *writer, const struct gap *gap)
{
	struct tracepoint_state *state = group_state(writer, GROUP_TRACEPOINT);

	if (gap_affects(gap, RS_TIER_BULK))
		open_pairs_cut(&state->pairs, &writer->tracks, gap->time, NULL);
}

static void tracepoint_task_free(struct writer *writer, struct task *task, uint64_t time)
{
	struct tracepoint_state *state = group_state(writer, GROUP_TRACEPOINT);
	struct pair_owner *const *owner = task_state(writer, task, GROUP_TRACEPOINT);

	if (*owner && (*owner)->open_count)
		open_pairs_cut(&state->pairs, &writer->tracks, time, *owner);
}

static void tracepoint_task_destroy(struct writer *writer, struct task *task)
{
	free_owner(task_state(writer, task, GROUP_TRACEPOINT));
}

static void tracepoint_init(struct writer *writer)
{
	struct tracepoint_state *state = group_state(writer, GROUP_TRACEPOINT);

	if (!writer->info.tracepoints || !writer->info.tracepoints->count)
		return;
	state->ids = xcalloc(writer->info.tracepoints->count, sizeof(struct event_ids *));
	state->shown = xcalloc(1, sizeof(*state->shown));
}

static void tracepoint_group_destroy(struct writer *writer)
{
	struct tracepoint_state *state = group_state(writer, GROUP_TRACEPOINT);

	for (size_t i = 0; state->ids && i < writer->info.tracepoints->count; i++)
		free(state->ids[i]);
	free((void *)state->ids);
	free(state->shown);
	free(state->pairs.all);
	for (size_t i = 0; i < MAX_FIELD_COUNTERS; i++)
		if (state->counters[i].entries)
			map_destroy_and_free(&state->counters[i]);
	for (uint32_t cpu = 0; cpu < writer->info.cpu_limit; cpu++)
		free_owner(cpu_state(writer->cpus[cpu], GROUP_TRACEPOINT));
}

static const struct event_handler handlers[] = {
	{ RS_TRACEPOINT, handle_tracepoint },
	{ 0 },
};

const struct writer_group tracepoint_group = {
	.handlers = handlers,
	.state_size = sizeof(struct tracepoint_state),
	.cpu_state_size = sizeof(struct pair_owner *),
	.task_state_size = sizeof(struct pair_owner *),
	.init = tracepoint_init,
	.destroy = tracepoint_group_destroy,
	.gap_begin = tracepoint_gap_begin,
	.task_free = tracepoint_task_free,
	.task_destroy = tracepoint_task_destroy,
};
