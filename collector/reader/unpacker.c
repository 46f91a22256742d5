// SPDX-License-Identifier: MIT
/* Unpacks a TracePacket, and keeps the tracks and interned data that later packets refer to. */
#include "reader/unpacker.h"

#include <stdlib.h>

#include "perfetto/constants.h"
#include "reader/fields.h"
#include "trace.numbers.h"

#define MAX_TRACK_NAME 1024

void unpacker_init(struct unpacker *unpacker)
{
	*unpacker = (struct unpacker){ .is_first_pass = true };
	trace_metadata_init(&unpacker->metadata);
	callstacks_init(&unpacker->stacks.store);
	map_init(&unpacker->seq_states);
	map_init(&unpacker->tracks);
}

static void destroy_sequences_and_tracks(struct unpacker *unpacker)
{
	map_for_each(&unpacker->seq_states, entry)
		sequence_state_put(entry->pointer);
	map_destroy(&unpacker->seq_states);
	map_destroy_and_free(&unpacker->tracks);
}

void unpacker_rewind(struct unpacker *unpacker)
{
	destroy_sequences_and_tracks(unpacker);
	map_init(&unpacker->seq_states);
	map_init(&unpacker->tracks);
	unpacker->is_first_pass = false;
	unpacker->latest_time = 0;
	memset(unpacker->clocks, 0, sizeof(unpacker->clocks));
}

void unpacker_destroy(struct unpacker *unpacker)
{
	destroy_sequences_and_tracks(unpacker);
	callstacks_destroy(&unpacker->stacks.store);
	trace_metadata_destroy(&unpacker->metadata);
	free(unpacker->comms);
}

static struct track *find_track(const struct unpacker *unpacker, uint64_t uuid)
{
	return map_find(&unpacker->tracks, uuid)->pointer;
}

static enum counter_unit unit_of(struct text counter_descriptor)
{
	const struct fields fields = fields_of(counter_descriptor);

	/* Perfetto has no number for this unit, and it is the only one that we write by name. */
	if (fields_have(&fields, COUNTER_DESCRIPTOR_UNIT_NAME))
		return UNIT_BYTES_PER_SECOND;
	/* Perfetto's own units are 0 to 3. */
	return (enum counter_unit)(fields.value[COUNTER_DESCRIPTOR_UNIT] & 3);
}

/* Ties a top-level track to the thread or the process that its @descriptor names, if any. */
static void set_owner(struct track *track, const struct fields *descriptor)
{
	struct fields owner;

	track->is_thread = fields_have(descriptor, TRACK_DESCRIPTOR_THREAD);
	track->is_process = fields_have(descriptor, TRACK_DESCRIPTOR_PROCESS);
	if (track->is_thread) {
		owner = fields_of(descriptor->bytes[TRACK_DESCRIPTOR_THREAD]);
		track->pid = (uint32_t)owner.value[THREAD_DESCRIPTOR_PID];
		track->tid = (uint32_t)owner.value[THREAD_DESCRIPTOR_TID];
	} else if (track->is_process) {
		owner = fields_of(descriptor->bytes[TRACK_DESCRIPTOR_PROCESS]);
		track->pid = (uint32_t)owner.value[PROCESS_DESCRIPTOR_PID];
	}
}

/* Adds the track of a TrackDescriptor. A uuid keeps its first description. */
static void add_track(struct unpacker *unpacker, struct text descriptor)
{
	const struct fields fields = fields_of(descriptor);
	const uint64_t uuid = fields.value[TRACK_DESCRIPTOR_UUID];
	const struct text name = text_first(fields.bytes[TRACK_DESCRIPTOR_NAME], MAX_TRACK_NAME);
	struct track *parent = find_track(unpacker, fields.value[TRACK_DESCRIPTOR_PARENT_UUID]);
	struct track *track;

	if (!uuid || find_track(unpacker, uuid))
		return;
	/* The name is stored right behind the struct. */
	track = map_get(&unpacker->tracks, uuid, sizeof(*track) + name.size + 1);
	track->name = memcpy(track + 1, name.start, name.size);
	track->is_counter = fields_have(&fields, TRACK_DESCRIPTOR_COUNTER);
	track->unit = unit_of(fields.bytes[TRACK_DESCRIPTOR_COUNTER]);
	if (!parent) {
		set_owner(track, &fields);
		return;
	}
	/* Our tracks have two levels. Flattening any deeper ones bounds every walk upwards. */
	if (parent->parent)
		parent = parent->parent;
	track->parent = parent;
	track->pid = parent->pid;
	track->tid = parent->tid;
}

/* Makes an item of the counter value that a derived track event may carry in its last fields. */
static void unpack_extra_counter(struct unpacker *unpacker, struct item item)
{
	for_each_field(field, item.body) {
		if (field.number != TRACK_EVENT_EXTRA_COUNTER_TRACK_UUIDS)
			continue;
		item.track = find_track(unpacker, field.value);
		item.te_type = TE_COUNTER;
		item.body = field.rest;
		if (item.track)
			unpacker_emit(unpacker, &item);
		return;
	}
}

/* Reads a TrackEvent only as far as its type and its track. item_track_event() reads the rest. */
static void unpack_track_event(struct unpacker *unpacker, struct item item)
{
	item.kind = ITEM_TRACK_EVENT;
	if (unpacker->is_first_pass) {
		unpacker_emit(unpacker, &item);
		return;
	}
	for_each_field(field, item.body) {
		if (field.number == TRACK_EVENT_TYPE && field.value <= TE_COUNTER)
			item.te_type = (uint8_t)field.value;
		if (field.number == TRACK_EVENT_TRACK_UUID)
			item.track = find_track(unpacker, field.value);
		if (item.track && item.te_type) {
			item.tid = item.track->tid;
			unpacker_emit(unpacker, &item);
			if (item.is_derived)
				unpack_extra_counter(unpacker, item);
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
	if (!unpacker->is_first_pass) {
		item.stack = sequence_state_stack(item.seq_state,
						  fields.value[PERF_SAMPLE_CALLSTACK_IID]);
		if (!item.stack)
			return;
	}
	unpacker_emit(unpacker, &item);
}

/* Makes an item of @kind from each entry in field @list of a ProcessTree or a ProcessStats. */
static void unpack_entries(struct unpacker *unpacker, struct item item, uint32_t list,
			   enum item_kind kind)
{
	item.kind = kind;
	for_each_field(field, item.body) {
		if (field.number != list)
			continue;
		item.body = field.bytes;
		/* Every kind of entry has its pid or tid in the same field. */
		item.tid = (uint32_t)fields_of(field.bytes).value[PROCESS_TREE_PROCESS_PID];
		if (item.tid)
			unpacker_emit(unpacker, &item);
	}
}

/* Returns the state of @sequence. If it @is_cleared, earlier items keep the old one. */
static struct sequence_state *current_state(struct unpacker *unpacker, uint32_t sequence,
					    bool is_cleared)
{
	struct map_entry *entry = map_insert(&unpacker->seq_states, (uint64_t)sequence + 1);

	if (is_cleared || !entry->pointer) {
		sequence_state_put(entry->pointer);
		entry->pointer = sequence_state_new();
	}
	return entry->pointer;
}

/* Unpacks the data of a packet, which is in @item's body and was its field @number. */
static void unpack_data(struct unpacker *unpacker, const struct item *item, uint32_t number,
			uint32_t sequence)
{
	if (number == TRACE_PACKET_FTRACE_EVENTS) {
		unpack_bundle(unpacker, item->seq_state, item->body);
		return;
	}
	if (number == TRACE_PACKET_PROCESS_TREE) {
		unpack_entries(unpacker, *item, PROCESS_TREE_PROCESSES, ITEM_PROCESS);
		unpack_entries(unpacker, *item, PROCESS_TREE_THREADS, ITEM_THREAD);
		return;
	}
	/* Another recorder's other packets may use clocks and defaults that we do not follow. */
	if (!unpacker->metadata.is_ours)
		return;

	switch (number) {
	case TRACE_PACKET_PROCESS_STATS:
		unpack_entries(unpacker, *item, PROCESS_STATS_PROCESSES, ITEM_MEMORY);
		break;
	case TRACE_PACKET_TRACK_EVENT:
		/* A wait's begin is far out of order, and its end has the length anyway. */
		if (sequence != SEQUENCE_BACKDATED)
			unpack_track_event(unpacker, *item);
		break;
	case TRACE_PACKET_PERF_SAMPLE:
		unpack_sample(unpacker, *item);
		break;
	case TRACE_PACKET_TRACK_DESCRIPTOR:
		if (!unpacker->is_first_pass)
			add_track(unpacker, item->body);
		break;
	default:
		break;
	}
}

/* Starts @clock if the ClockSnapshot has a reading of it. */
static void start_clock(struct sequence_clock *clock, struct text snapshot)
{
	for_each_field(field, snapshot) {
		const struct fields reading = fields_of(field.bytes);

		if (reading.value[CLOCK_SNAPSHOT_CLOCK_CLOCK_ID] != SEQUENCE_CLOCK)
			continue;
		clock->is_running = true;
		clock->time = reading.value[CLOCK_SNAPSHOT_CLOCK_TIMESTAMP];
	}
}

void unpack_packet(struct unpacker *unpacker, struct text packet)
{
	struct item item = { .time = unpacker->latest_time };
	bool is_cleared = false, is_dated = false, names_clock = false;
	struct text interned = { 0 }, snapshot = { 0 };
	uint32_t sequence = 0, data_field = 0;

	for_each_field(field, packet) {
		switch (field.number) {
		case TRACE_PACKET_TIMESTAMP:
			item.time = field.value;
			is_dated = true;
			break;
		case TRACE_PACKET_TIMESTAMP_CLOCK_ID:
			names_clock = true;
			break;
		case TRACE_PACKET_TRUSTED_PACKET_SEQUENCE_ID:
			sequence = (uint32_t)field.value;
			break;
		case TRACE_PACKET_SEQUENCE_FLAGS:
			is_cleared = field.value & SEQ_INCREMENTAL_STATE_CLEARED;
			break;
		case TRACE_PACKET_INTERNED_DATA:
			interned = field.bytes;
			break;
		default:
			if (!field.bytes.size)
				break;
			if (field.number == TRACE_PACKET_CLOCK_SNAPSHOT)
				snapshot = field.bytes;
			data_field = field.number;
			item.body = field.bytes;
			if (unpacker->is_first_pass || unpacker->is_only_pass)
				trace_metadata_take(&unpacker->metadata, data_field, field.bytes);
		}
	}

	if (unpacker->metadata.is_ours && sequence < SEQUENCES) {
		struct sequence_clock *clock = &unpacker->clocks[sequence];

		if (is_cleared)
			clock->is_running = false;
		if (snapshot.size)
			start_clock(clock, snapshot);
		if (clock->is_running && is_dated && !names_clock) {
			clock->time += item.time;
			item.time = clock->time;
		}
	}
	if (!unpacker->is_first_pass && unpacker->metadata.is_ours) {
		item.is_derived = sequence == SEQUENCE_DERIVED;
		item.seq_state = current_state(unpacker, sequence, is_cleared);
		if (interned.size)
			sequence_state_add(item.seq_state, interned, &unpacker->stacks);
	} else if (!unpacker->is_first_pass) {
		/* We skip another recorder's interned data, so one empty state serves. */
		item.seq_state = current_state(unpacker, 0, false);
	}
	unpack_data(unpacker, &item, data_field, sequence);
}
