/* SPDX-License-Identifier: MIT */
/*
 * One CPU's events in Perfetto's ftrace form. Switches and wakings go into
 * columns (CompactSched), at a fifth of the size; the rest are messages.
 */
#ifndef PERFETTO_BUNDLE_H
#define PERFETTO_BUNDLE_H

#include "model/tasks.h"
#include "perfetto/output.h"
#include "perfetto/wire.h"

#define DEFAULT_PRIO 120
#define BUNDLE_ROWS 1024
#define BUNDLE_MESSAGE_BYTES ((size_t)24 << 10)
#define BUNDLE_MAX_MESSAGE 512

/* Numbered as CompactSched's fields. */
enum sched_column {
	COLUMN_SWITCH_TIME = 1,
	COLUMN_SWITCH_STATE,
	COLUMN_SWITCH_TID,
	COLUMN_SWITCH_PRIO,
	COLUMN_NAMES,
	COLUMN_SWITCH_NAME,
	COLUMN_WAKING_TIME,
	COLUMN_WAKING_TID,
	COLUMN_WAKING_CPU,
	COLUMN_WAKING_PRIO,
	COLUMN_WAKING_NAME,
	COLUMN_WAKING_FLAGS,
	COLUMNS
};

/* What a row says of a thread. */
struct listed_task {
	uint32_t serial; /* of its name */
	uint16_t index; /* in the table of names */
	uint8_t tid_size;
	uint8_t tid[9]; /* encoded, with room to be copied as a word */
};

struct bundle {
	uint8_t *next[COLUMNS];
	uint64_t switch_time;
	uint64_t waking_time;
	/* Switches and wakings together. It is 0 too when the messages are full. */
	uint32_t rows_left;
	uint32_t name_count;
	struct listed_task names[128];

	uint32_t cpu;
	bool follows_loss;
	uint8_t *next_message;
	uint8_t *event_start;
	uint8_t *fields_start;
	uint8_t messages[BUNDLE_MESSAGE_BYTES];
	uint8_t columns[COLUMNS - 1][BUNDLE_ROWS * WIRE_MAX_VARINT];
	uint8_t name_table[BUNDLE_ROWS * (RS_COMM_SIZE + 1) + RS_COMM_SIZE];
};

static inline uint8_t *wire_task_name(uint8_t *to, uint32_t field, const struct task *task)
{
	return wire_short_text(to, field, task->name, task->name_size, sizeof(task->name));
}

struct bundle *bundle_new(uint32_t cpu);
size_t bundle_size(struct bundle *bundle);
void bundle_write(struct bundle *bundle, struct output *output);

/* There must be room before each row or message is added. */
static inline bool bundle_is_full(const struct bundle *bundle)
{
	return !bundle->rows_left;
}

/* Begins the FtraceEvent whose field is @kind. Write its fields, then end it. */
static ALWAYS_INLINE uint8_t *bundle_open_message(struct bundle *bundle, uint64_t time,
						  uint32_t tid, uint32_t kind)
{
	uint8_t *const start = wire_open(bundle->next_message, FTRACE_EVENT_BUNDLE_EVENT);

	bundle->event_start = start;
	bundle->fields_start = wire_open(wire_wide(wire_time(start, FTRACE_EVENT_TIMESTAMP, time),
						   FTRACE_EVENT_PID, tid),
					 kind);
	return bundle->fields_start;
}

/* The same, for an event that is not worth its size inline. */
uint8_t *bundle_begin_message(struct bundle *bundle, uint64_t time, uint32_t tid, uint32_t kind);

static inline void bundle_end_message(struct bundle *bundle, uint8_t *to)
{
	to = wire_close_both(bundle->event_start, bundle->fields_start, to);
	bundle->next_message = to;
	if (unlikely(to > bundle->messages + BUNDLE_MESSAGE_BYTES - BUNDLE_MAX_MESSAGE))
		bundle->rows_left = 0;
}

/* Perfetto works out who leaves from the switch before, so the first must be whole. */
void bundle_add_first_switch(struct bundle *bundle, uint64_t time, const struct task *idle,
			     const struct task *next, int prio);

void bundle_add_name(struct bundle *bundle, const struct task *task) COLD;

static inline struct listed_task *bundle_place_of(struct bundle *bundle, const struct task *task)
{
	return &bundle->names[task->name_serial % ARRAY_SIZE(bundle->names)];
}

static inline bool bundle_has_name(struct bundle *bundle, const struct task *task)
{
	return bundle_place_of(bundle, task)->serial == task->name_serial;
}

static ALWAYS_INLINE void bundle_put(struct bundle *bundle, enum sched_column column,
				     uint64_t value)
{
	uint8_t *to = bundle->next[column];

	if (likely(value < 0x80)) {
		*to = (uint8_t)value;
		bundle->next[column] = to + 1;
	} else {
		bundle->next[column] = wire_varint(to, value);
	}
}

static ALWAYS_INLINE void bundle_put_time(struct bundle *bundle, enum sched_column column,
					  uint64_t *last, uint64_t time)
{
	const uint64_t since = time - *last;

	*last = time;
	bundle->next[column] = wire_wide_varint(bundle->next[column], since);
}

static ALWAYS_INLINE void bundle_put_task(struct bundle *bundle, enum sched_column tids,
					  enum sched_column names, const struct task *task)
{
	const struct listed_task *listed = bundle_place_of(bundle, task);
	uint8_t *to = bundle->next[tids];

	if (unlikely(!bundle_has_name(bundle, task)))
		bundle_add_name(bundle, task);
	bundle->next[tids] = to + listed->tid_size;
	memcpy(to, listed->tid, sizeof(uint64_t));
	bundle_put(bundle, names, listed->index);
}

static ALWAYS_INLINE void bundle_add_switch(struct bundle *bundle, uint64_t time,
					    const struct task *next, const struct rs_switch *fields)
{
	bundle_put_task(bundle, COLUMN_SWITCH_TID, COLUMN_SWITCH_NAME, next);
	bundle_put_time(bundle, COLUMN_SWITCH_TIME, &bundle->switch_time, time);
	bundle_put(bundle, COLUMN_SWITCH_STATE, fields->prev_state);
	bundle_put(bundle, COLUMN_SWITCH_PRIO, (uint64_t)fields->next_prio);
	bundle->rows_left--;
}

static ALWAYS_INLINE void bundle_add_waking(struct bundle *bundle, uint64_t time,
					    const struct task *task, const struct rs_waking *waking)
{
	bundle_put_task(bundle, COLUMN_WAKING_TID, COLUMN_WAKING_NAME, task);
	bundle_put_time(bundle, COLUMN_WAKING_TIME, &bundle->waking_time, time);
	bundle_put(bundle, COLUMN_WAKING_CPU, waking->cpu);
	bundle_put(bundle, COLUMN_WAKING_PRIO, (uint64_t)waking->prio_less_100 + 100);
	*bundle->next[COLUMN_WAKING_FLAGS]++ = waking->irq_context &
					       (RS_IN_HARDIRQ | RS_IN_SOFTIRQ);
	bundle->rows_left--;
}

#endif
