// SPDX-License-Identifier: MIT
#include "perfetto/bundle.h"

/* This is room for the tags and sizes of the packet, its parts and its columns. */
#define FRAMING_ROOM 96
/* The cells of a row but for its time: a tid, a name, a priority, and a state or a CPU and flags. */
#define MAX_ROW_SIZE (5 + 2 + WIRE_MAX_VARINT + 3 + 1)
#define USUAL_ROW_SIZE 6

_Static_assert(FRAMING_ROOM + BUNDLE_MESSAGE_BYTES +
			       (size_t)BUNDLE_NAMES *
				       (WIRE_MAX_VARINT + MAX_ROW_SIZE + RS_COMM_SIZE + 1) <=
		       OUTPUT_SIZE,
	       "a full bundle must fit the output buffer");

static void empty_rows(struct bundle_rows *rows)
{
	rows->count = 0;
	rows->time = 0;
	rows->next_time = rows->times;
}

static void empty_bundle(struct bundle *bundle)
{
	empty_rows(&bundle->switches);
	empty_rows(&bundle->wakings);
	bundle->name_count = 0;
	bundle->next_name = bundle->names;
	memset(bundle->tasks, 0, sizeof(bundle->tasks));
	bundle->follows_loss = false;
	bundle->next_message = bundle->messages;
}

void bundle_encode_start(struct bundle *bundle, uint64_t time, uint32_t tid)
{
	struct message_start *start = &bundle->last_start;
	uint8_t *to = wire_varint(start->rest.bytes, time >> TIME_LOW_BITS);

	wire_snippet_end(&start->rest, wire_number(to, FTRACE_EVENT_PID, tid));
	start->time = time >> TIME_LOW_BITS << TIME_LOW_BITS;
	start->tid = tid;
}

struct bundle *bundle_new(uint32_t cpu)
{
	struct bundle *bundle = xcalloc(1, sizeof(*bundle));

	bundle->cpu = cpu;
	bundle_encode_start(bundle, 0, 0);
	empty_bundle(bundle);
	return bundle;
}

void bundle_add_name(struct bundle *bundle, const struct task *task)
{
	const uint32_t index = bundle->name_count++;

	*bundle_entry_of(bundle, task) = (struct bundled_task){ task->name_serial, index };
	bundle->next_name = wire_task_name(bundle->next_name, COLUMN_NAMES, task);
	wire_snippet_end(&bundle->tids[index], wire_varint(bundle->tids[index].bytes, task->tid));
}

HOT uint8_t *bundle_begin_message(struct bundle *bundle, uint64_t time, uint32_t tid, uint32_t kind)
{
	const struct bundle_message message = bundle_open(bundle, time, tid, kind);

	bundle->event_start = message.event;
	bundle->fields_start = message.fields;
	return message.fields;
}

void bundle_end_message(struct bundle *bundle, uint8_t *to)
{
	bundle->next_message = wire_close_both(bundle->event_start, bundle->fields_start, to);
}

void bundle_add_first_switch(struct bundle *bundle, uint64_t time, const struct task *idle,
			     const struct task *next, int prio)
{
	uint8_t *to = bundle_begin_message(bundle, time, 0, FTRACE_EVENT_SCHED_SWITCH);

	to = wire_task_name(to, SCHED_SWITCH_PREV_COMM, idle);
	to = wire_number(to, SCHED_SWITCH_PREV_PID, 0);
	to = wire_number(to, SCHED_SWITCH_PREV_PRIO, DEFAULT_PRIO);
	to = wire_number(to, SCHED_SWITCH_PREV_STATE, 0);
	to = wire_task_name(to, SCHED_SWITCH_NEXT_COMM, next);
	to = wire_number(to, SCHED_SWITCH_NEXT_PID, next->tid);
	to = wire_number(to, SCHED_SWITCH_NEXT_PRIO, (uint64_t)prio);
	bundle_end_message(bundle, to);
}

/* Begins a message that is too large for wire_close() to move. Its size is padded to 3 bytes. */
static uint8_t *open_large(uint8_t *to, uint32_t field)
{
	return wire_tag(to, field, WIRE_BYTES) + 3;
}

static void close_large(uint8_t *start, const uint8_t *end)
{
	const size_t size = (size_t)(end - start);

	start[-3] = (uint8_t)(size | 0x80);
	start[-2] = (uint8_t)(size >> 7 | 0x80);
	start[-1] = (uint8_t)(size >> 14);
}

/* So many cells are handled at once. The count is constant, so that the compiler uses vectors. */
#define RUN 64
_Static_assert(BUNDLE_ROWS % RUN == 0, "a run must not pass the end of a column");

/* Writes a run of cells as a byte each. Returns false if any of them needs more than that. */
static bool put_small_cells(uint8_t *restrict to, const uint16_t *restrict cells)
{
	uint16_t bits = 0;

#pragma GCC unroll 4
	for (size_t i = 0; i < RUN; i++) {
		to[i] = (uint8_t)cells[i];
		bits |= cells[i];
	}
	return bits < 0x80;
}

/* The last run may take in cells that an earlier bundle left. Its excess is overwritten. */
static uint8_t *put_column(uint8_t *to, enum sched_column column, const uint16_t *cells,
			   size_t count, bool is_signed)
{
	uint8_t *const start = to = wire_open(to, column);

	for (size_t at = 0; at < count;) {
		const size_t end = MIN(at + RUN, count);

		if (put_small_cells(to, cells + at)) {
			to += end - at;
			at = end;
		}
		for (; at < end; at++)
			to = wire_varint(to, is_signed ? (uint64_t)(int16_t)cells[at] : cells[at]);
	}
	return wire_close(start, to);
}

/* Writes a run of cells, all below WIRE_PAIR_LIMIT, as two bytes each. */
static void put_pairs(uint8_t *restrict to, const uint16_t *restrict cells)
{
	for (size_t i = 0; i < RUN; i++)
		wire_pair(to + 2 * i, cells[i]);
}

static uint8_t *put_name_indexes(uint8_t *to, enum sched_column column, const struct bundle *bundle,
				 const struct bundle_rows *rows)
{
	if (bundle->name_count <= 0x100)
		return put_column(to, column, rows->names, rows->count, false);
	/* Most of the indexes take two bytes anyway, so all are given that. */
	to = wire_varint(wire_tag(to, column, WIRE_BYTES), 2 * (size_t)rows->count);
	for (size_t at = 0; at < rows->count; at += RUN)
		put_pairs(to + 2 * at, rows->names + at);
	return to + 2 * (size_t)rows->count;
}

static uint8_t *put_tids(uint8_t *to, enum sched_column column, const struct bundle *bundle,
			 const struct bundle_rows *rows)
{
	const size_t count = rows->count;
	uint8_t *const start = to = wire_open(to, column);

#pragma GCC unroll 8
	for (size_t row = 0; row < count; row++) {
		const size_t name = rows->names[row];

		to = wire_snippet(to, &bundle->tids[name]);
	}
	return wire_close(start, to);
}

static size_t times_size(const struct bundle_rows *rows)
{
	return (size_t)(rows->next_time - rows->times);
}

static uint8_t *put_switches(uint8_t *to, const struct bundle *bundle)
{
	const struct bundle_rows *rows = &bundle->switches;
	const size_t count = rows->count;

	to = wire_bytes(to, COLUMN_SWITCH_TIME, rows->times, times_size(rows));
	to = put_column(to, COLUMN_SWITCH_STATE, bundle->prev_states, count, false);
	to = put_tids(to, COLUMN_SWITCH_TID, bundle, rows);
	to = put_column(to, COLUMN_SWITCH_PRIO, rows->prios, count, true);
	return put_name_indexes(to, COLUMN_SWITCH_NAME, bundle, rows);
}

static uint8_t *put_wakings(uint8_t *to, const struct bundle *bundle)
{
	const struct bundle_rows *rows = &bundle->wakings;
	const uint8_t *flags = bundle->waking_flags;
	const size_t count = rows->count;

	to = wire_bytes(to, COLUMN_WAKING_TIME, rows->times, times_size(rows));
	to = put_tids(to, COLUMN_WAKING_TID, bundle, rows);
	to = put_column(to, COLUMN_WAKING_CPU, bundle->target_cpus, count, false);
	to = put_column(to, COLUMN_WAKING_PRIO, rows->prios, count, true);
	to = put_name_indexes(to, COLUMN_WAKING_NAME, bundle, rows);
	/* Readers take missing flags for zeros, so a column of only zeros is left out. */
	if (flags[0] || memcmp(flags, flags + 1, count - 1) != 0)
		to = wire_bytes(to, COLUMN_WAKING_FLAGS, flags, count);
	return to;
}

static uint8_t *put_compact_sched(uint8_t *to, const struct bundle *bundle)
{
	uint8_t *const start = open_large(to, FTRACE_EVENT_BUNDLE_COMPACT_SCHED);

	/* The names are not packed, so each has its tag already. */
	to = mempcpy(start, bundle->names, (size_t)(bundle->next_name - bundle->names));
	if (bundle->switches.count)
		to = put_switches(to, bundle);
	if (bundle->wakings.count)
		to = put_wakings(to, bundle);
	close_large(start, to);
	return to;
}

/* Returns the bundle's size if each row takes @row_size bytes beside its time. */
static size_t size_with(const struct bundle *bundle, size_t row_size)
{
	return FRAMING_ROOM + (size_t)(bundle->next_message - bundle->messages) +
	       (size_t)(bundle->next_name - bundle->names) + times_size(&bundle->switches) +
	       times_size(&bundle->wakings) +
	       (bundle->switches.count + bundle->wakings.count) * row_size;
}

size_t bundle_size(const struct bundle *bundle)
{
	return size_with(bundle, USUAL_ROW_SIZE);
}

void bundle_write(struct bundle *bundle, struct output *output)
{
	const size_t message_size = (size_t)(bundle->next_message - bundle->messages);
	uint8_t *packet, *events, *to;

	if (!message_size && !bundle->name_count && !bundle->follows_loss)
		return;

	packet = open_large(output_reserve(output,
					   size_with(bundle, MAX_ROW_SIZE) + (size_t)2 * RUN),
			    TRACE_PACKET);
	to = wire_number(packet, TRACE_PACKET_TRUSTED_PACKET_SEQUENCE_ID, SEQUENCE_RECORDED);
	events = open_large(to, TRACE_PACKET_FTRACE_EVENTS);
	to = wire_number(events, FTRACE_EVENT_BUNDLE_CPU, bundle->cpu);
	if (bundle->follows_loss)
		to = wire_number(to, FTRACE_EVENT_BUNDLE_LOST_EVENTS, true);
	to = mempcpy(to, bundle->messages, message_size);
	if (bundle->name_count)
		to = put_compact_sched(to, bundle);
	close_large(events, to);
	close_large(packet, to);
	output->next = to;
	empty_bundle(bundle);
}
