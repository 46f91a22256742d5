// SPDX-License-Identifier: MIT
#include "perfetto/bundle.h"

/* This is room for the tags and sizes of the packet, its parts and its columns. */
#define FRAMING_ROOM (32 + 4 * COLUMNS)

_Static_assert(FRAMING_ROOM + BUNDLE_MESSAGE_BYTES +
			       (size_t)BUNDLE_ROWS * (6 * WIRE_MAX_VARINT + RS_COMM_SIZE + 1) <=
		       OUTPUT_SIZE,
	       "a full bundle must fit the output buffer");

static uint8_t *column_start(struct bundle *bundle, enum sched_column column)
{
	if (column == COLUMN_NAMES)
		return bundle->name_table;
	return bundle->columns[column - 1];
}

static size_t column_size(struct bundle *bundle, enum sched_column column)
{
	return (size_t)(bundle->next[column] - column_start(bundle, column));
}

static void empty_bundle(struct bundle *bundle)
{
	for (enum sched_column column = 1; column < COLUMNS; column++)
		bundle->next[column] = column_start(bundle, column);
	bundle->switch_time = 0;
	bundle->waking_time = 0;
	bundle->rows_left = BUNDLE_ROWS;
	bundle->name_count = 0;
	memset(bundle->tasks, 0, sizeof(bundle->tasks));
	bundle->follows_loss = false;
	bundle->next_message = bundle->messages;
}

struct bundle *bundle_new(uint32_t cpu)
{
	struct bundle *bundle = xcalloc(1, sizeof(*bundle));

	bundle->cpu = cpu;
	empty_bundle(bundle);
	return bundle;
}

void bundle_add_name(struct bundle *bundle, const struct task *task)
{
	struct bundled_task *entry = bundle_entry_of(bundle, task);

	bundle->next[COLUMN_NAMES] = wire_task_name(bundle->next[COLUMN_NAMES], COLUMN_NAMES, task);
	entry->name_serial = task->name_serial;
	entry->name_index = (uint16_t)bundle->name_count++;
	entry->tid_size = (uint8_t)(wire_varint(entry->tid, task->tid) - entry->tid);
}

uint8_t *bundle_begin_message(struct bundle *bundle, uint64_t time, uint32_t tid, uint32_t kind)
{
	return bundle_begin_message_inline(bundle, time, tid, kind);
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

/* Writes the CompactSched at @to, and returns its end. */
static uint8_t *write_columns(struct bundle *bundle, uint8_t *to)
{
	uint8_t *const start = open_large(to, FTRACE_EVENT_BUNDLE_COMPACT_SCHED);
	uint8_t *const flags = column_start(bundle, COLUMN_WAKING_FLAGS);
	const size_t flag_count = column_size(bundle, COLUMN_WAKING_FLAGS);

	/* Readers take missing flags for zeros, so a column of only zeros is left out. */
	if (!flags[0] && flag_count && !memcmp(flags, flags + 1, flag_count - 1))
		bundle->next[COLUMN_WAKING_FLAGS] = flags;
	/* The names are not packed, so each has its tag already. */
	to = mempcpy(start, bundle->name_table, column_size(bundle, COLUMN_NAMES));
	for (enum sched_column column = 1; column < COLUMNS; column++)
		if (column != COLUMN_NAMES && column_size(bundle, column))
			to = wire_bytes(to, column, column_start(bundle, column),
					column_size(bundle, column));
	close_large(start, to);
	return to;
}

size_t bundle_size(struct bundle *bundle)
{
	size_t size = FRAMING_ROOM + (size_t)(bundle->next_message - bundle->messages);

	for (enum sched_column column = 1; column < COLUMNS; column++)
		size += column_size(bundle, column);
	return size;
}

void bundle_write(struct bundle *bundle, struct output *output)
{
	const size_t message_size = (size_t)(bundle->next_message - bundle->messages);
	uint8_t *packet, *events, *to;

	if (!message_size && !bundle->name_count && !bundle->follows_loss)
		return;

	packet = open_large(output_reserve(output, bundle_size(bundle)), TRACE_PACKET);
	to = wire_number(packet, TRACE_PACKET_TRUSTED_PACKET_SEQUENCE_ID, SEQUENCE_RECORDED);
	events = open_large(to, TRACE_PACKET_FTRACE_EVENTS);
	to = wire_number(events, FTRACE_EVENT_BUNDLE_CPU, bundle->cpu);
	if (bundle->follows_loss)
		to = wire_number(to, FTRACE_EVENT_BUNDLE_LOST_EVENTS, true);
	to = mempcpy(to, bundle->messages, message_size);
	if (bundle->name_count)
		to = write_columns(bundle, to);
	close_large(events, to);
	close_large(packet, to);
	output->next = to;
	empty_bundle(bundle);
}
