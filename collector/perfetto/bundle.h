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

#define BUNDLE_ROWS 768 /* of switches, and as many of wakings */
#define BUNDLE_NAMES (2 * BUNDLE_ROWS)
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

/* The columns that switches and wakings both have. Most stay plain numbers until bundle_write(). */
struct bundle_rows {
	uint32_t count;
	uint64_t time; /* of the last row, since a cell holds the difference from the one before */
	uint8_t *next_time;
	uint16_t names[BUNDLE_ROWS]; /* indexes into the table */
	uint16_t prios[BUNDLE_ROWS]; /* signed */
	uint8_t times[BUNDLE_ROWS * WIRE_MAX_VARINT];
};

/* Where a task's name is in the bundle's table. */
struct bundled_task {
	uint32_t name_serial; /* the task's, or 0 if the entry is unused */
	uint32_t name_index;
};

/* Times that are close together differ only in the bits of a varint's first four bytes. */
#define TIME_LOW_BITS 28

/* What the start of an FtraceEvent most often shares with the one before. */
struct message_start {
	uint64_t time; /* with its low bits clear */
	uint32_t tid;
	WIRE_SNIPPET(16) rest; /* the time's other bytes, and the field pid */
};

struct bundle {
	uint32_t cpu;
	bool follows_loss;
	struct bundled_task tasks[256]; /* a cache, indexed by the low bits of a tid */

	uint8_t *next_message;
	struct message_start last_start;
	/* Where the fields begin of the open FtraceEvent, and of the message within it. */
	uint8_t *event_start;
	uint8_t *fields_start;

	uint32_t name_count;
	uint8_t *next_name;

	struct bundle_rows switches;
	uint16_t prev_states[BUNDLE_ROWS];
	struct bundle_rows wakings;
	uint16_t target_cpus[BUNDLE_ROWS];
	uint8_t waking_flags[BUNDLE_ROWS];

	uint8_t messages[BUNDLE_MESSAGE_BYTES];
	WIRE_SNIPPET(8) tids[BUNDLE_NAMES]; /* for each name, its task's, as a varint */
	uint8_t names[BUNDLE_NAMES * (RS_COMM_SIZE + 1) + RS_COMM_SIZE];
};

/* Writes a task's name as @field. It needs room for RS_COMM_SIZE bytes after the tag and size. */
static inline uint8_t *wire_task_name(uint8_t *to, uint32_t field, const struct task *task)
{
	return wire_short_text(to, field, task->name, task->name_size, sizeof(task->name));
}

/* Returns an empty bundle, for the caller to free(). */
struct bundle *bundle_new(uint32_t cpu);

/* Returns about how many bytes bundle_write() would write. */
size_t bundle_size(const struct bundle *bundle);

/* Writes the bundle as one packet, unless it has nothing to say, and empties it. */
void bundle_write(struct bundle *bundle, struct output *output);

static inline bool bundle_has_room_for_row(const struct bundle_rows *rows)
{
	return rows->count < BUNDLE_ROWS;
}

static inline bool bundle_has_room_for_message(const struct bundle *bundle)
{
	return bundle->next_message <= bundle->messages + BUNDLE_MESSAGE_BYTES - BUNDLE_MAX_MESSAGE;
}

/* Returns whether the bundle must be written before another row or message is added. */
static inline bool bundle_is_full(const struct bundle *bundle)
{
	return !bundle_has_room_for_row(&bundle->switches) ||
	       !bundle_has_room_for_row(&bundle->wakings) || !bundle_has_room_for_message(bundle);
}

/*
 * Begins an FtraceEvent in task @tid. @kind is an FTRACE_EVENT_* field number. Returns where to
 * write that message's fields, before bundle_end_message().
 */
uint8_t *bundle_begin_message(struct bundle *bundle, uint64_t time, uint32_t tid, uint32_t kind);

/* An FtraceEvent that is being written, for the commonest events. It stays in registers. */
struct bundle_message {
	uint8_t *event;
	uint8_t *fields;
};

/* The slow path of bundle_open(). */
void bundle_encode_start(struct bundle *bundle, uint64_t time, uint32_t tid);

/* This is bundle_begin_message() for those. The caller writes at ->fields. */
static ALWAYS_INLINE struct bundle_message bundle_open(struct bundle *bundle, uint64_t time,
						       uint32_t tid, uint32_t kind)
{
	const struct message_start *start = &bundle->last_start;
	uint8_t *event, *to;

	if (unlikely(tid != start->tid || time - start->time >= 1u << TIME_LOW_BITS))
		bundle_encode_start(bundle, time, tid);
	time -= start->time;
	event = wire_open(bundle->next_message, FTRACE_EVENT_BUNDLE_EVENT);
	to = wire_low_bytes(wire_tag(event, FTRACE_EVENT_TIMESTAMP, WIRE_VARINT), (uint32_t)time);
	return (struct bundle_message){ event, wire_open(wire_snippet(to, &start->rest), kind) };
}

/* Ends that FtraceEvent, which is known to be below 128 bytes. @to is the end of its last field. */
static ALWAYS_INLINE void bundle_close_short(struct bundle *bundle, struct bundle_message message,
					     uint8_t *to)
{
	bundle->next_message = wire_close_short(message.event,
						wire_close_short(message.fields, to));
}

/* Ends the FtraceEvent of bundle_begin_message(). @to is the end of its last field. */
void bundle_end_message(struct bundle *bundle, uint8_t *to);

/*
 * Adds a CPU's first switch, from @idle to @next. A row does not say which task leaves the CPU, and
 * Perfetto works that out from the switch before. So the first must be a whole message.
 */
void bundle_add_first_switch(struct bundle *bundle, uint64_t time, const struct task *idle,
			     const struct task *next, int prio);

/* Adds the task's name to the table, and the task to the cache. */
void bundle_add_name(struct bundle *bundle, const struct task *task);

/* Returns the cache's entry for @task, which may hold another task. */
static inline struct bundled_task *bundle_entry_of(struct bundle *bundle, const struct task *task)
{
	return &bundle->tasks[task->tid % ARRAY_SIZE(bundle->tasks)];
}

/* Returns whether a row about @task can be added without bundle_add_name(). */
static inline bool bundle_has_name(struct bundle *bundle, const struct task *task)
{
	return bundle_entry_of(bundle, task)->name_serial == task->name_serial;
}

/* Returns the index of the task's name in the table, and adds it there if need be. */
static ALWAYS_INLINE uint16_t bundle_name_of(struct bundle *bundle, const struct task *task)
{
	const struct bundled_task *entry = bundle_entry_of(bundle, task);

	if (unlikely(!bundle_has_name(bundle, task)))
		bundle_add_name(bundle, task);
	return (uint16_t)entry->name_index;
}

/* Completes the next row, which is @row, with its time. */
static ALWAYS_INLINE void bundle_end_row(struct bundle_rows *rows, size_t row, uint64_t time)
{
	const uint64_t delta = time - rows->time;

	rows->time = time;
	rows->count = (uint32_t)row + 1;
	rows->next_time = wire_wide_varint(rows->next_time, delta);
}

/* Adds a row for a switch to @next. */
static ALWAYS_INLINE void bundle_add_switch(struct bundle *bundle, uint64_t time,
					    const struct task *next, const struct rs_switch *fields)
{
	struct bundle_rows *rows = &bundle->switches;
	const uint16_t name = bundle_name_of(bundle, next);
	const size_t row = rows->count;

	rows->names[row] = name;
	rows->prios[row] = (uint16_t)fields->next_prio;
	bundle->prev_states[row] = fields->prev_state;
	bundle_end_row(rows, row, time);
}

/* Adds a row for a waking of @task. */
static ALWAYS_INLINE void bundle_add_waking(struct bundle *bundle, uint64_t time,
					    const struct task *task, const struct rs_waking *waking)
{
	struct bundle_rows *rows = &bundle->wakings;
	const uint16_t name = bundle_name_of(bundle, task);
	const size_t row = rows->count;

	rows->names[row] = name;
	rows->prios[row] = (uint16_t)(waking->prio_less_100 + 100);
	bundle->target_cpus[row] = waking->cpu;
	bundle->waking_flags[row] = waking->irq_context & (RS_IN_HARDIRQ | RS_IN_SOFTIRQ);
	bundle_end_row(rows, row, time);
}

#endif
