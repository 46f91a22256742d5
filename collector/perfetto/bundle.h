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

struct bundle {
	uint8_t *next[COLUMNS];
	uint64_t switch_time;
	uint64_t waking_time;
	/* Switches and wakings together. It is 0 too when the messages are full. */
	uint32_t rows_left;
	uint32_t name_count;
	struct {
		uint32_t serial;
		uint32_t index;
	} names[128];

	uint32_t cpu;
	bool follows_loss;
	uint8_t *next_message;
	uint8_t *event_start;
	uint8_t *fields_start;
	uint8_t messages[BUNDLE_MESSAGE_BYTES];
	uint8_t columns[COLUMNS - 1][BUNDLE_ROWS * WIRE_MAX_VARINT];
	uint8_t name_table[BUNDLE_ROWS * (RS_COMM_SIZE + 1)];
};

struct bundle *bundle_new(uint32_t cpu);
size_t bundle_size(struct bundle *bundle);
void bundle_write(struct bundle *bundle, struct output *output);

/* There must be room before each row or message is added. */
static inline bool bundle_is_full(const struct bundle *bundle)
{
	return !bundle->rows_left;
}

/* Begins the FtraceEvent whose field is @kind. Write its fields, then end it. */
uint8_t *bundle_begin_message(struct bundle *bundle, uint64_t time, uint32_t tid, uint32_t kind);
void bundle_end_message(struct bundle *bundle, uint8_t *to);

/* Perfetto works out who leaves from the switch before, so the first must be whole. */
void bundle_add_first_switch(struct bundle *bundle, uint64_t time, const struct task *idle,
			     const struct task *next, int prio);

uint32_t bundle_add_name(struct bundle *bundle, const struct task *task);

static inline uint32_t bundle_name_index(struct bundle *bundle, const struct task *task)
{
	const size_t slot = task->name_serial % ARRAY_SIZE(bundle->names);

	if (unlikely(bundle->names[slot].serial != task->name_serial))
		return bundle_add_name(bundle, task);
	return bundle->names[slot].index;
}

static inline void bundle_put(struct bundle *bundle, enum sched_column column, uint64_t value)
{
	bundle->next[column] = wire_varint(bundle->next[column], value);
}

static inline void bundle_add_switch(struct bundle *bundle, uint64_t time, uint32_t prev_state,
				     const struct task *next, int prio)
{
	bundle_put(bundle, COLUMN_SWITCH_TIME, time - bundle->switch_time);
	bundle_put(bundle, COLUMN_SWITCH_STATE, prev_state);
	bundle_put(bundle, COLUMN_SWITCH_TID, next->tid);
	bundle_put(bundle, COLUMN_SWITCH_PRIO, (uint64_t)prio);
	bundle_put(bundle, COLUMN_SWITCH_NAME, bundle_name_index(bundle, next));
	bundle->switch_time = time;
	bundle->rows_left--;
}

static inline void bundle_add_waking(struct bundle *bundle, uint64_t time, const struct task *task,
				     const struct rs_waking *waking)
{
	bundle_put(bundle, COLUMN_WAKING_TIME, time - bundle->waking_time);
	bundle_put(bundle, COLUMN_WAKING_TID, task->tid);
	bundle_put(bundle, COLUMN_WAKING_CPU, waking->cpu);
	bundle_put(bundle, COLUMN_WAKING_PRIO, (uint64_t)waking->prio_less_100 + 100);
	bundle_put(bundle, COLUMN_WAKING_NAME, bundle_name_index(bundle, task));
	bundle_put(bundle, COLUMN_WAKING_FLAGS, waking->irq_context);
	bundle->waking_time = time;
	bundle->rows_left--;
}

#endif
