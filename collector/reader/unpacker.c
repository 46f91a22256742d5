// SPDX-License-Identifier: MIT
#include "reader/unpacker.h"

#include <stdlib.h>

#include "perfetto/bundle.h"
#include "perfetto/constants.h"
#include "perfetto/field_numbers.h"
#include "reader/fields.h"

/* Field numbers in proto/trace.proto. */
enum { TRACK_UUID = 1, TRACK_NAME, TRACK_PROCESS, TRACK_THREAD, TRACK_PARENT, TRACK_COUNTER = 8 };
enum { OWNER_PID = 1, OWNER_TID };
enum { COUNTER_UNIT = 3, COUNTER_UNIT_NAME = 6 };
enum { WAKING_COMM = 1, WAKING_PID, WAKING_PRIO, WAKING_CPU = 5 };
enum { FTRACE_COMMON_FLAGS = 5 };

#define MAX_TRACK_NAME 1024

void unpacker_init(struct unpacker *unpacker)
{
	*unpacker = (struct unpacker){ .is_survey = true };
	trace_metadata_init(&unpacker->metadata);
	callstacks_init(&unpacker->stacks.store);
	map_init(&unpacker->dictionaries);
	map_init(&unpacker->tracks);
}

void unpacker_destroy(struct unpacker *unpacker)
{
	map_for_each(&unpacker->dictionaries, entry)
		sequence_state_put(entry->pointer);
	map_destroy(&unpacker->dictionaries);
	map_destroy_and_free(&unpacker->tracks);
	callstacks_destroy(&unpacker->stacks.store);
	trace_metadata_destroy(&unpacker->metadata);
	free(unpacker->names);
}

static void yield(struct unpacker *unpacker, struct item *item)
{
	item->time &= INT64_MAX >> 1;
	unpacker->latest = MAX(unpacker->latest, item->time);
	unpacker->take(unpacker->context, item);
}

static void unpack_event(struct unpacker *unpacker, struct item item, struct text event)
{
	struct fields fields;

	for_each_field(field, event) {
		if (field.number == FTRACE_EVENT_TIMESTAMP) {
			item.time = field.value;
		} else if (field.number == FTRACE_EVENT_PID) {
			item.tid = (uint32_t)field.value;
		} else if (field.number != FTRACE_COMMON_FLAGS) {
			item.number = field.number;
			item.body = field.bytes;
		}
	}
	if (item.number == FTRACE_EVENT_SCHED_SWITCH) {
		fields = fields_of(item.body);
		item = (struct item){ item.time,
				      (uint32_t)fields.value[SCHED_SWITCH_PREV_PID],
				      item.cpu,
				      ITEM_SWITCH,
				      .body = fields.bytes[SCHED_SWITCH_NEXT_COMM],
				      .subject = (uint32_t)fields.value[SCHED_SWITCH_NEXT_PID],
				      .prio = (int32_t)fields.value[SCHED_SWITCH_NEXT_PRIO],
				      .state = (uint32_t)fields.value[SCHED_SWITCH_PREV_STATE] };
	} else if (item.number == FTRACE_EVENT_SCHED_WAKING) {
		fields = fields_of(item.body);
		item = (struct item){ item.time,
				      item.tid,
				      item.cpu,
				      ITEM_WAKING,
				      .body = fields.bytes[WAKING_COMM],
				      .subject = (uint32_t)fields.value[WAKING_PID],
				      .prio = (int32_t)fields.value[WAKING_PRIO],
				      .target_cpu = (uint32_t)fields.value[WAKING_CPU] };
	} else if (!item.number) {
		return;
	}
	yield(unpacker, &item);
}

/* A column that has run out gives zeros. */
static uint32_t next_cell(struct text *column)
{
	uint64_t value = 0;

	take_varint(column, &value);
	return (uint32_t)value;
}

static void unpack_columns(struct unpacker *unpacker, uint16_t cpu, struct text compact)
{
	struct item item = { .cpu = cpu, .kind = ITEM_SWITCH, .is_compact = true };
	struct text columns[COLUMNS] = { 0 };
	size_t name_count = 0, name;
	uint64_t delta;

	for_each_field(field, compact) {
		if (field.number == COLUMN_NAMES) {
			unpacker->names = make_room(unpacker->names, name_count,
						    sizeof(*unpacker->names));
			unpacker->names[name_count++] = field.bytes;
		} else if (field.number < COLUMNS) {
			columns[field.number] = field.bytes;
		}
	}
	while (take_varint(&columns[COLUMN_SWITCH_TIME], &delta) &&
	       (name = next_cell(&columns[COLUMN_SWITCH_NAME])) < name_count) {
		item.time += delta;
		item.body = unpacker->names[name];
		item.subject = next_cell(&columns[COLUMN_SWITCH_TID]);
		item.prio = (int32_t)next_cell(&columns[COLUMN_SWITCH_PRIO]);
		item.state = next_cell(&columns[COLUMN_SWITCH_STATE]);
		yield(unpacker, &item);
	}
	item.kind = ITEM_WAKING;
	item.time = 0;
	while (take_varint(&columns[COLUMN_WAKING_TIME], &delta) &&
	       (name = next_cell(&columns[COLUMN_WAKING_NAME])) < name_count) {
		item.time += delta;
		item.body = unpacker->names[name];
		item.subject = next_cell(&columns[COLUMN_WAKING_TID]);
		item.prio = (int32_t)next_cell(&columns[COLUMN_WAKING_PRIO]);
		item.state = next_cell(&columns[COLUMN_WAKING_FLAGS]) &
			     (RS_IN_HARDIRQ | RS_IN_SOFTIRQ);
		item.target_cpu = next_cell(&columns[COLUMN_WAKING_CPU]);
		yield(unpacker, &item);
	}
}

static void unpack_bundle(struct unpacker *unpacker, struct sequence_state *seq_state,
			  struct text bundle)
{
	const struct fields fields = fields_of(bundle);
	const struct item item = { .cpu = (uint16_t)fields.value[FTRACE_EVENT_BUNDLE_CPU],
				   .kind = ITEM_KERNEL,
				   .seq_state = seq_state };
	struct trace_metadata *metadata = &unpacker->metadata;

	if (fields.value[FTRACE_EVENT_BUNDLE_CPU] >= MAX_CPUS)
		return;
	metadata->info.cpu_limit = MAX(metadata->info.cpu_limit, item.cpu + 1u);
	metadata->has_gaps |= fields.value[FTRACE_EVENT_BUNDLE_LOST_EVENTS] != 0;
	for_each_field(field, bundle)
		if (field.number == FTRACE_EVENT_BUNDLE_EVENT)
			unpack_event(unpacker, item, field.bytes);
	unpack_columns(unpacker, item.cpu, fields.bytes[FTRACE_EVENT_BUNDLE_COMPACT_SCHED]);
}

static struct track *track_of(const struct unpacker *unpacker, uint64_t uuid)
{
	return map_find(&unpacker->tracks, uuid)->pointer;
}

static void learn_track(struct unpacker *unpacker, struct text descriptor)
{
	const struct fields fields = fields_of(descriptor),
			    counter = fields_of(fields.bytes[TRACK_COUNTER]);
	const struct fields owner = fields_of(
		fields.bytes[fields_have(&fields, TRACK_THREAD) ? TRACK_THREAD : TRACK_PROCESS]);
	const size_t size = MIN(fields.bytes[TRACK_NAME].size, MAX_TRACK_NAME);
	struct track *parent = track_of(unpacker, fields.value[TRACK_PARENT]), *track;

	if (!fields.value[TRACK_UUID] || track_of(unpacker, fields.value[TRACK_UUID]))
		return;
	track = map_get(&unpacker->tracks, fields.value[TRACK_UUID], sizeof(*track) + size + 1);
	*track = (struct track){
		.name = memcpy(track + 1, fields.bytes[TRACK_NAME].start, size),
		/* Ours lie at most two deep. */
		.parent = parent && parent->parent ? parent->parent : parent,
		.pid = parent ? parent->pid : (uint32_t)owner.value[OWNER_PID],
		.tid = parent ? parent->tid : (uint32_t)owner.value[OWNER_TID],
		.is_of_thread = !parent && fields_have(&fields, TRACK_THREAD),
		.is_of_process = !parent && fields_have(&fields, TRACK_PROCESS),
		.is_counter = fields_have(&fields, TRACK_COUNTER),
		.unit = fields_have(&counter, COUNTER_UNIT_NAME) ?
				UNIT_BYTES_PER_SECOND :
				(enum counter_unit)(counter.value[COUNTER_UNIT] & 3),
	};
}

/* A counter's value can ride at the end of a slice's event. */
static void unpack_extra_count(struct unpacker *unpacker, struct item item)
{
	for_each_field(field, item.body) {
		if (field.number != TRACK_EVENT_EXTRA_COUNTER_TRACK_UUIDS)
			continue;
		item.track = track_of(unpacker, field.value);
		item.mark_type = TE_COUNTER;
		item.body = field.rest;
		if (item.track)
			yield(unpacker, &item);
		return;
	}
}

static void unpack_mark(struct unpacker *unpacker, struct item item)
{
	item.kind = ITEM_MARK;
	if (unpacker->is_survey) {
		yield(unpacker, &item);
		return;
	}
	for_each_field(field, item.body) {
		if (field.number == TRACK_EVENT_TYPE && field.value <= TE_COUNTER)
			item.mark_type = field.value & 7;
		if (field.number == TRACK_EVENT_TRACK_UUID)
			item.track = track_of(unpacker, field.value);
		if (item.track && item.mark_type) {
			item.tid = item.track->tid;
			yield(unpacker, &item);
			if (item.is_derived)
				unpack_extra_count(unpacker, item);
			return;
		}
	}
}

static void unpack_sample(struct unpacker *unpacker, struct item item)
{
	const struct fields fields = fields_of(item.body);

	item.kind = ITEM_SAMPLE;
	item.cpu = (uint16_t)(fields.value[PERF_SAMPLE_CPU] % MAX_CPUS);
	item.tid = (uint32_t)fields.value[PERF_SAMPLE_TID];
	item.stack = unpacker->is_survey ?
			     NULL :
			     sequence_state_stack(item.seq_state,
						  fields.value[PERF_SAMPLE_CALLSTACK_IID]);
	if (item.stack || unpacker->is_survey)
		yield(unpacker, &item);
}

/* In each kind of entry the first field is the pid or the tid. */
static void unpack_entries(struct unpacker *unpacker, struct item item, uint32_t number,
			   enum item_kind kind)
{
	item.kind = kind;
	for_each_field(field, item.body) {
		if (field.number != number)
			continue;
		item.body = field.bytes;
		item.tid = (uint32_t)fields_of(field.bytes).value[PROCESS_TREE_PROCESS_PID];
		if (item.tid)
			yield(unpacker, &item);
	}
}

static struct sequence_state *sequence_state_of(struct unpacker *unpacker, uint32_t sequence,
						bool starts)
{
	struct map_entry *entry = map_insert(&unpacker->dictionaries, (uint64_t)sequence + 1);

	if (starts || !entry->pointer) {
		sequence_state_put(entry->pointer);
		entry->pointer = sequence_state_new();
	}
	return entry->pointer;
}

void unpack(struct unpacker *unpacker, struct text packet)
{
	struct item item = { .time = unpacker->latest };
	uint32_t sequence = 0, kind = 0;
	struct text interned = { 0 };
	bool starts = false, is_ours;

	for_each_field(field, packet) {
		switch (field.number) {
		case TRACE_PACKET_TIMESTAMP:
			item.time = field.value;
			break;
		case TRACE_PACKET_TRUSTED_PACKET_SEQUENCE_ID:
			sequence = (uint32_t)field.value;
			break;
		case TRACE_PACKET_SEQUENCE_FLAGS:
			starts = field.value & SEQ_INCREMENTAL_STATE_CLEARED;
			break;
		case TRACE_PACKET_INTERNED_DATA:
			interned = field.bytes;
			break;
		default:
			if (!field.bytes.size)
				break;
			kind = field.number;
			item.body = field.bytes;
			if (unpacker->is_survey)
				trace_metadata_take(&unpacker->metadata, kind, field.bytes);
		}
	}
	/* Another recorder's track events may go by other clocks, and by defaults. */
	is_ours = unpacker->metadata.is_ours;
	item.is_derived = is_ours && sequence == SEQUENCE_DERIVED;
	if (!unpacker->is_survey)
		item.seq_state = sequence_state_of(unpacker, is_ours ? sequence : 0,
						   is_ours && starts);
	if (!unpacker->is_survey && is_ours && interned.size)
		sequence_state_learn(item.seq_state, interned, &unpacker->stacks);

	if (kind == TRACE_PACKET_FTRACE_EVENTS) {
		unpack_bundle(unpacker, item.seq_state, item.body);
	} else if (kind == TRACE_PACKET_PROCESS_TREE) {
		unpack_entries(unpacker, item, PROCESS_TREE_PROCESSES, ITEM_PROCESS);
		unpack_entries(unpacker, item, PROCESS_TREE_THREADS, ITEM_THREAD);
	} else if (!is_ours) {
		return;
	} else if (kind == TRACE_PACKET_PROCESS_STATS) {
		unpack_entries(unpacker, item, PROCESS_STATS_PROCESSES, ITEM_MEMORY);
	} else if (kind == TRACE_PACKET_TRACK_EVENT && sequence != SEQUENCE_BACKDATED) {
		unpack_mark(unpacker, item);
	} else if (kind == TRACE_PACKET_PERF_SAMPLE) {
		unpack_sample(unpacker, item);
	} else if (kind == TRACE_PACKET_TRACK_DESCRIPTOR && !unpacker->is_survey) {
		learn_track(unpacker, item.body);
	}
}
