/* SPDX-License-Identifier: MIT */
/*
 * Gathers one CPU's events into an FtraceEventBundle. Each switch or waking is a row in the columns
 * of a CompactSched, at a fifth of the usual size. Any other event is an FtraceEvent message.
 */
#ifndef PERFETTO_BUNDLE_H
#define PERFETTO_BUNDLE_H

#include "model/priority.h"
#include "model/tasks.h"
#include "perfetto/output.h"
#include "perfetto/wire.h"

#define BUNDLE_ROWS 1024
#define BUNDLE_MESSAGE_BYTES ((size_t)24 << 10)
#define BUNDLE_MAX_MESSAGE 512

/* Each column is numbered as its field in CompactSched. */
enum sched_column {
	COLUMN_SWITCH_TIME = FTRACE_EVENT_BUNDLE_COMPACT_SCHED_SWITCH_TIMESTAMP,
	COLUMN_SWITCH_STATE = FTRACE_EVENT_BUNDLE_COMPACT_SCHED_SWITCH_PREV_STATE,
	COLUMN_SWITCH_TID = FTRACE_EVENT_BUNDLE_COMPACT_SCHED_SWITCH_NEXT_PID,
	COLUMN_SWITCH_PRIO = FTRACE_EVENT_BUNDLE_COMPACT_SCHED_SWITCH_NEXT_PRIO,
	COLUMN_NAMES = FTRACE_EVENT_BUNDLE_COMPACT_SCHED_INTERN_TABLE,
	COLUMN_SWITCH_NAME = FTRACE_EVENT_BUNDLE_COMPACT_SCHED_SWITCH_NEXT_COMM_INDEX,
	COLUMN_WAKING_TIME = FTRACE_EVENT_BUNDLE_COMPACT_SCHED_WAKING_TIMESTAMP,
	COLUMN_WAKING_TID = FTRACE_EVENT_BUNDLE_COMPACT_SCHED_WAKING_PID,
	COLUMN_WAKING_CPU = FTRACE_EVENT_BUNDLE_COMPACT_SCHED_WAKING_TARGET_CPU,
	COLUMN_WAKING_PRIO = FTRACE_EVENT_BUNDLE_COMPACT_SCHED_WAKING_PRIO,
	COLUMN_WAKING_NAME = FTRACE_EVENT_BUNDLE_COMPACT_SCHED_WAKING_COMM_INDEX,
	COLUMN_WAKING_FLAGS = FTRACE_EVENT_BUNDLE_COMPACT_SCHED_WAKING_COMMON_FLAGS,
	COLUMNS /* one past the last; there is no column 0 */
};

/* What a row needs to say of a task whose name is in the bundle's table. */
struct bundled_task {
	uint32_t name_serial; /* the task's, or 0 if the entry is unused */
	uint16_t name_index; /* in the table */
	uint8_t tid_size;
	uint8_t tid[9]; /* as a varint, with room to be copied as 8 bytes */
};

struct bundle {
	uint8_t *next[COLUMNS]; /* where each column's next cell goes */
	/* The times of the last rows, since a cell holds the difference from the one before. */
	uint64_t switch_time;
	uint64_t waking_time;
	/* Room for switches and wakings together. It is set to 0 when the messages are full too. */
	uint32_t rows_left;
	uint32_t name_count;
	struct bundled_task tasks[128]; /* a cache, indexed by the low bits of name_serial */

	uint32_t cpu;
	bool follows_loss;
	uint8_t *next_message;
	/* Where the fields begin of the open FtraceEvent, and of the message within it. */
	uint8_t *event_start;
	uint8_t *fields_start;
	uint8_t messages[BUNDLE_MESSAGE_BYTES];
	uint8_t columns[COLUMNS - 1][BUNDLE_ROWS * WIRE_MAX_VARINT];
	uint8_t name_table[BUNDLE_ROWS * (RS_COMM_SIZE + 1) + RS_COMM_SIZE]; /* COLUMN_NAMES */
};

/* Writes a task's name as @field. It needs room for RS_COMM_SIZE bytes after the tag and size. */
static inline uint8_t *wire_task_name(uint8_t *to, uint32_t field, const struct task *task)
{
	return wire_short_text(to, field, task->name, task->name_size, sizeof(task->name));
}

/* Returns an empty bundle, for the caller to free(). */
struct bundle *bundle_new(uint32_t cpu);

/* Returns the most bytes that bundle_write() would write. */
size_t bundle_size(struct bundle *bundle);

/* Writes the bundle as one packet, unless it has nothing to say, and empties it. */
void bundle_write(struct bundle *bundle, struct output *output);

/* Returns whether the bundle must be written before another row or message is added. */
static inline bool bundle_is_full(const struct bundle *bundle)
{
	return !bundle->rows_left;
}

/*
 * Begins an FtraceEvent in task @tid. @kind is an FTRACE_EVENT_* field number. Returns where to
 * write that message's fields, before bundle_end_message().
 */
uint8_t *bundle_begin_message(struct bundle *bundle, uint64_t time, uint32_t tid, uint32_t kind);

/* This is bundle_begin_message() for the commonest events. */
static ALWAYS_INLINE uint8_t *bundle_begin_message_inline(struct bundle *bundle, uint64_t time,
							  uint32_t tid, uint32_t kind)
{
	uint8_t *to = wire_open(bundle->next_message, FTRACE_EVENT_BUNDLE_EVENT);

	bundle->event_start = to;
	to = wire_long(to, FTRACE_EVENT_TIMESTAMP, time);
	to = wire_wide(to, FTRACE_EVENT_PID, tid);
	to = wire_open(to, kind);
	bundle->fields_start = to;
	return to;
}

/* Ends the open FtraceEvent. @to is the end of its last field. */
static inline void bundle_end_message(struct bundle *bundle, uint8_t *to)
{
	to = wire_close_both(bundle->event_start, bundle->fields_start, to);
	bundle->next_message = to;
	if (unlikely(to > bundle->messages + BUNDLE_MESSAGE_BYTES - BUNDLE_MAX_MESSAGE))
		bundle->rows_left = 0;
}

/*
 * Adds a CPU's first switch, from @idle to @next. A row does not say which task leaves the CPU, and
 * Perfetto works that out from the switch before. So the first must be a whole message.
 */
void bundle_add_first_switch(struct bundle *bundle, uint64_t time, const struct task *idle,
			     const struct task *next, int prio);

/* Adds the task's name to the table, and the task to the cache. */
void bundle_add_name(struct bundle *bundle, const struct task *task) COLD;

/* Returns the cache's entry for @task, which may hold another task. */
static inline struct bundled_task *bundle_entry_of(struct bundle *bundle, const struct task *task)
{
	return &bundle->tasks[task->name_serial % ARRAY_SIZE(bundle->tasks)];
}

/* Returns whether a row about @task can be added without bundle_add_name(). */
static inline bool bundle_has_name(struct bundle *bundle, const struct task *task)
{
	return bundle_entry_of(bundle, task)->name_serial == task->name_serial;
}

/* Adds a cell whose value is most often below 128. */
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

/* Adds a cell with the time since *@last, and updates that. */
static ALWAYS_INLINE void bundle_put_time(struct bundle *bundle, enum sched_column column,
					  uint64_t *last, uint64_t time)
{
	const uint64_t since = time - *last;

	*last = time;
	bundle->next[column] = wire_wide_varint(bundle->next[column], since);
}

/* Adds two cells: the task's tid, and the index of its name. */
static ALWAYS_INLINE void bundle_put_task(struct bundle *bundle, enum sched_column tids,
					  enum sched_column names, const struct task *task)
{
	const struct bundled_task *entry = bundle_entry_of(bundle, task);
	uint8_t *to = bundle->next[tids];

	if (unlikely(!bundle_has_name(bundle, task)))
		bundle_add_name(bundle, task);
	bundle->next[tids] = to + entry->tid_size;
	memcpy(to, entry->tid, sizeof(uint64_t));
	bundle_put(bundle, names, entry->name_index);
}

/* Adds a row for a switch to @next. */
static ALWAYS_INLINE void bundle_add_switch(struct bundle *bundle, uint64_t time,
					    const struct task *next, const struct rs_switch *fields)
{
	bundle_put_task(bundle, COLUMN_SWITCH_TID, COLUMN_SWITCH_NAME, next);
	bundle_put_time(bundle, COLUMN_SWITCH_TIME, &bundle->switch_time, time);
	bundle_put(bundle, COLUMN_SWITCH_STATE, fields->prev_state);
	bundle_put(bundle, COLUMN_SWITCH_PRIO, (uint64_t)fields->next_prio);
	bundle->rows_left--;
}

/* Adds a row for a waking of @task. */
static ALWAYS_INLINE void bundle_add_waking(struct bundle *bundle, uint64_t time,
					    const struct task *task, const struct rs_waking *waking)
{
	bundle_put_task(bundle, COLUMN_WAKING_TID, COLUMN_WAKING_NAME, task);
	bundle_put_time(bundle, COLUMN_WAKING_TIME, &bundle->waking_time, time);
	bundle_put(bundle, COLUMN_WAKING_CPU, waking->cpu);
	bundle_put(bundle, COLUMN_WAKING_PRIO, (uint64_t)waking->prio_less_100 + 100);
	bundle_put(bundle, COLUMN_WAKING_FLAGS,
		   waking->irq_context & (RS_IN_HARDIRQ | RS_IN_SOFTIRQ));
	bundle->rows_left--;
}

#endif
