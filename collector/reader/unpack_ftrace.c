// SPDX-License-Identifier: MIT
/* Turns an FtraceEventBundle, which holds events of one CPU, into items. */
#include "perfetto/bundle.h"
#include "reader/fields.h"
#include "reader/unpacker.h"
#include "trace.numbers.h"

/* Perfetto's recorder writes this field of FtraceEvent. We do not, so trace.proto lacks it. */
#define FTRACE_EVENT_COMMON_FLAGS 5

/* Returns a sched_switch message in the form that a compact one has. */
static struct item switch_item(const struct item *event)
{
	const struct fields fields = fields_of(event->body);

	return (struct item){
		.time = event->time,
		.tid = (uint32_t)fields.value[SCHED_SWITCH_PREV_PID],
		.cpu = event->cpu,
		.kind = ITEM_SWITCH,
		.body = fields.bytes[SCHED_SWITCH_NEXT_COMM],
		.target_tid = (uint32_t)fields.value[SCHED_SWITCH_NEXT_PID],
		.prio = (int32_t)fields.value[SCHED_SWITCH_NEXT_PRIO],
		.prev_state = (uint32_t)fields.value[SCHED_SWITCH_PREV_STATE],
	};
}

/* Returns a sched_waking message in the form that a compact one has. */
static struct item waking_item(const struct item *event)
{
	const struct fields fields = fields_of(event->body);

	return (struct item){
		.time = event->time,
		.tid = event->tid,
		.cpu = event->cpu,
		.kind = ITEM_WAKING,
		.body = fields.bytes[SCHED_WAKING_COMM],
		.target_tid = (uint32_t)fields.value[SCHED_WAKING_PID],
		.prio = (int32_t)fields.value[SCHED_WAKING_PRIO],
		.target_cpu = (uint32_t)fields.value[SCHED_WAKING_TARGET_CPU],
	};
}

/* Unpacks one FtraceEvent. @item has what all the events of the bundle share. */
static void unpack_event(struct unpacker *unpacker, struct item item, struct text event)
{
	for_each_field(field, event) {
		if (field.number == FTRACE_EVENT_TIMESTAMP) {
			item.time = field.value;
		} else if (field.number == FTRACE_EVENT_PID) {
			item.tid = (uint32_t)field.value;
		} else if (field.number != FTRACE_EVENT_COMMON_FLAGS) {
			item.ftrace_type = field.number;
			item.body = field.bytes;
		}
	}
	if (!item.ftrace_type)
		return;
	if (item.ftrace_type == FTRACE_EVENT_SCHED_SWITCH)
		item = switch_item(&item);
	else if (item.ftrace_type == FTRACE_EVENT_SCHED_WAKING)
		item = waking_item(&item);
	unpacker_emit(unpacker, &item);
}

/* Removes the next value from a packed column. A column that has run out gives zeros. */
static uint32_t next_value(struct text *column)
{
	uint64_t value = 0;

	take_varint(column, &value);
	return (uint32_t)value;
}

static void unpack_compact_switches(struct unpacker *unpacker, uint16_t cpu, struct text *columns,
				    size_t comm_count)
{
	struct item item = { .cpu = cpu, .kind = ITEM_SWITCH, .is_compact = true };
	uint64_t delta;

	while (take_varint(&columns[COLUMN_SWITCH_TIME], &delta)) {
		const uint32_t comm = next_value(&columns[COLUMN_SWITCH_NAME]);

		if (comm >= comm_count)
			return;
		item.time += delta;
		item.body = unpacker->comms[comm];
		item.target_tid = next_value(&columns[COLUMN_SWITCH_TID]);
		item.prio = (int32_t)next_value(&columns[COLUMN_SWITCH_PRIO]);
		item.prev_state = next_value(&columns[COLUMN_SWITCH_STATE]);
		unpacker_emit(unpacker, &item);
	}
}

static void unpack_compact_wakings(struct unpacker *unpacker, uint16_t cpu, struct text *columns,
				   size_t comm_count)
{
	struct item item = { .cpu = cpu, .kind = ITEM_WAKING, .is_compact = true };
	uint64_t delta;

	while (take_varint(&columns[COLUMN_WAKING_TIME], &delta)) {
		const uint32_t comm = next_value(&columns[COLUMN_WAKING_NAME]);

		if (comm >= comm_count)
			return;
		item.time += delta;
		item.body = unpacker->comms[comm];
		item.target_tid = next_value(&columns[COLUMN_WAKING_TID]);
		item.prio = (int32_t)next_value(&columns[COLUMN_WAKING_PRIO]);
		item.irq_context = next_value(&columns[COLUMN_WAKING_FLAGS]) &
				   (RS_IN_HARDIRQ | RS_IN_SOFTIRQ);
		item.target_cpu = next_value(&columns[COLUMN_WAKING_CPU]);
		unpacker_emit(unpacker, &item);
	}
}

/* CompactSched has a column of varints for each field. Times are deltas, and names are indexes. */
static void unpack_compact_sched(struct unpacker *unpacker, uint16_t cpu, struct text compact)
{
	struct text columns[COLUMNS] = { 0 };
	size_t comm_count = 0;

	for_each_field(field, compact) {
		if (field.number == COLUMN_NAMES) {
			unpacker->comms = make_room(unpacker->comms, comm_count,
						    sizeof(*unpacker->comms));
			unpacker->comms[comm_count++] = field.bytes;
		} else if (field.number < COLUMNS) {
			columns[field.number] = field.bytes;
		}
	}
	unpack_compact_switches(unpacker, cpu, columns, comm_count);
	unpack_compact_wakings(unpacker, cpu, columns, comm_count);
}

void unpack_bundle(struct unpacker *unpacker, struct sequence_state *seq_state, struct text bundle)
{
	const struct fields fields = fields_of(bundle);
	const struct item item = {
		.cpu = (uint16_t)fields.value[FTRACE_EVENT_BUNDLE_CPU],
		.kind = ITEM_FTRACE,
		.seq_state = seq_state,
	};
	struct trace_metadata *metadata = &unpacker->metadata;

	if (fields.value[FTRACE_EVENT_BUNDLE_CPU] >= MAX_CPUS)
		return;
	metadata->info.cpu_limit = MAX(metadata->info.cpu_limit, item.cpu + 1u);
	if (fields.value[FTRACE_EVENT_BUNDLE_LOST_EVENTS])
		metadata->has_gaps = true;
	for_each_field(field, bundle)
		if (field.number == FTRACE_EVENT_BUNDLE_EVENT)
			unpack_event(unpacker, item, field.bytes);
	unpack_compact_sched(unpacker, item.cpu, fields.bytes[FTRACE_EVENT_BUNDLE_COMPACT_SCHED]);
}
