// SPDX-License-Identifier: MIT
/* Checks a ring's seals, puts its blocks in order, and decodes their records. */
#include "blackbox/cursor.h"

#include <stdlib.h>

#include "base/text.h"
#include "model/priority.h"
#include "model/syscalls.h"

/* A record as the bank has it. */
struct stored {
	uint8_t type;
	uint32_t delta;
	struct text fields, text;
	const uint8_t *end;
};

/* Returns false unless there is a record of a listed type at @at, which ends by @limit. */
static bool parse(struct stored *record, const struct bank *bank, const uint8_t *at,
		  const uint8_t *limit)
{
	static const struct rs_box_type own[] = {
		{ .size = sizeof(struct rs_box_task), .name = "t" },
		{ .size = sizeof(struct rs_box_clocks), .name = "c" }
	};
	const struct rs_box_type *type = &bank->header->types[0];
	uint32_t header;

	if (limit - at < (ptrdiff_t)sizeof(header))
		return false;
	header = *(const uint32_t *)at;
	at += sizeof(header);
	*record = (struct stored){ RS_HEADER_TYPE(header), RS_HEADER_DELTA(header), .end = at };
	if (record->type == RS_BLOCK_END)
		return true;
	if (record->type < RS_BOX_TYPES)
		type = &bank->header->types[record->type];
	else if (record->type <= RS_BOX_CLOCKS)
		type = &own[record->type - RS_BOX_TASK];
	if (!type->name[0] || type->size % sizeof(header) || limit - at < type->size)
		return false;

	record->fields = (struct text){ (const char *)at, type->size };
	record->end = at += type->size;
	if (!type->has_text)
		return true;
	if (at == limit)
		return false;
	record->text = (struct text){ (const char *)at + sizeof(header), *(const uint32_t *)at };
	if (record->text.size > RS_MAX_TEXT ||
	    (size_t)(limit - at) < RS_TEXT_ROOM(record->text.size))
		return false;
	record->end += RS_TEXT_ROOM(record->text.size);
	return true;
}

static enum rs_type type_of(const struct bank *bank, const struct stored *record)
{
	return record->type < RS_BOX_TYPES ? bank->types[record->type] : RS_BLOCK_END;
}

/* A struct that has grown since the bank was written gets zeros at its end. */
static void copy_fields(void *to, size_t size, const struct stored *record)
{
	memset(to, 0, size);
	if (record->fields.size)
		memcpy(to, record->fields.start, MIN(size, record->fields.size));
}

static uint64_t time_after(const struct bank *bank, const struct stored *record, uint64_t time)
{
	struct rs_context context;

	if (type_of(bank, record) != RS_CONTEXT)
		return time + record->delta;
	copy_fields(&context, sizeof(context), record);
	return context.time;
}

static uint64_t mix(uint64_t sum, const uint8_t *from, const uint8_t *end)
{
	for (; from < end; from += sizeof(uint64_t)) {
		uint64_t word = 0;

		memcpy(&word, from, MIN(sizeof(word), (size_t)(end - from)));
		sum = rs_box_mix(sum, word);
	}
	return sum;
}

/* Fills in @block as far as it is sealed. Returns false if some of it is, or may be, damaged. */
static bool check_seals(struct box_block *block, const struct bank *bank, uint32_t number)
{
	const uint8_t *const start = bank->bytes + (size_t)number * RS_BLOCK_SIZE;
	const struct rs_block *header = (const struct rs_block *)start;
	const uint32_t *seals = (const uint32_t *)start;
	const uint8_t *at = (const uint8_t *)(header + 1);
	uint64_t sum = mix(rs_box_seed(bank->header->seed, number), (const uint8_t *)&seals[2], at);
	bool last_is_sealed = seals[0] == sum >> 32;
	uint64_t time = header->context.time;
	struct stored record;

	*block = (struct box_block){ .header = header, .first_time = time };
	/* A reset can come before the first record, or even the header, has been sealed. */
	if (seals[1] == RS_BOX_EMPTY && (seals[0] == RS_BOX_EMPTY || last_is_sealed))
		return true;
	for (size_t index = 1; parse(&record, bank, at, start + RS_BLOCK_SIZE); index++) {
		const uint64_t next_time = time_after(bank, &record, time);
		bool is_sealed;

		if (next_time < time || next_time > MAX_BOX_TIME)
			break;
		time = next_time;
		/* A CPU's first block begins before it has any time. */
		if (!block->first_time)
			block->first_time = time;
		sum = mix(sum, at, record.end);
		at = record.end;
		is_sealed = seals[index % 2] == sum >> 32;
		if (is_sealed) {
			block->end = at;
			block->last_time = time;
			block->is_full = record.type == RS_BLOCK_END;
		}
		if (is_sealed && (last_is_sealed || block->is_full))
			return true;
		if (record.type == RS_BLOCK_END)
			break;
		last_is_sealed = is_sealed;
	}
	block->loss_follows = true;
	return false;
}

static bool has_records(const struct box_block *block)
{
	return block->end && block->last_time;
}

/* Copies the blocks of @all that have records to ring->blocks, and so ends with @newest. */
static void put_in_order(struct box_ring *ring, const struct box_block *all, size_t newest)
{
	const size_t count = ring->bank->header->ring_blocks;

	for (size_t step = 1; step <= count; step++) {
		const struct box_block *block = &all[(newest + step) % count];
		struct box_block *last = &ring->blocks[MAX(ring->block_count, 1) - 1];

		if (has_records(block) &&
		    (!ring->block_count || block->first_time >= last->last_time))
			ring->blocks[ring->block_count++] = *block;
		else
			last->loss_follows = true;
	}
	/* If the newest is full, then any damaged block after it was newer still. */
	if (count && all[newest].is_full && !has_records(&all[(newest + 1) % count]))
		ring->blocks[ring->block_count - 1].loss_follows =
			all[(newest + 1) % count].loss_follows;
}

void box_ring_open(struct box_ring *ring, const struct bank *bank, uint32_t cpu)
{
	const uint32_t count = bank->header->ring_blocks;
	struct box_block *all = xcalloc(count, sizeof(*all)), *newest = NULL;

	*ring = (struct box_ring){ .bank = bank,
				   .cpu = cpu,
				   .blocks = xcalloc(count, sizeof(*all)) };
	for (uint32_t i = 0; i < count; i++) {
		if (!check_seals(&all[i], bank, bank_ring_block(bank, cpu, i)))
			ring->damaged_count++;
		/* Not by last_time: a block with no event yet has that of the one before. */
		if (has_records(&all[i]) && (!newest || all[i].first_time > newest->first_time))
			newest = &all[i];
	}
	if (newest)
		put_in_order(ring, all, (size_t)(newest - all));
	free(all);
}

void box_ring_close(struct box_ring *ring)
{
	free(ring->blocks);
}

void box_cursor_init(struct box_cursor *cursor, const struct box_ring *ring)
{
	*cursor = (struct box_cursor){ .ring = ring, .event.cpu = ring->cpu };
	cursor->is_in_gap = box_ring_has_wrapped(ring);
}

static enum box_record yield_state(struct box_cursor *cursor, struct rs_cpu_state state)
{
	state.lost = MAX(state.lost, cursor->state.lost);
	state.dropped_below = cursor->is_in_gap ? BOX_GAP_TIER : 0;
	if (state.status != RS_CPU_OFFLINE)
		state.status = RS_CPU_RECORDING;
	cursor->state = state;
	cursor->event.type = RS_CPU_STATE;
	cursor->event.tid = cursor->tid;
	cursor->event.fields = &cursor->state;
	return BOX_EVENT;
}

/* The priority in a block's header is stale, but the block soon names its first task. */
static int16_t priority_in_block(const struct box_cursor *cursor)
{
	struct stored record = { .end = cursor->next };

	while (parse(&record, cursor->ring->bank, record.end, cursor->end)) {
		const struct rs_box_task *named = (const void *)record.fields.start;

		if (record.type == RS_BOX_TASK && named->task.tid == cursor->tid)
			return named->prio;
	}
	return DEFAULT_PRIO;
}

/* Returns an RS_CPU_STATE if a gap begins or ends here, and otherwise BOX_END. */
static enum box_record change_block(struct box_cursor *cursor)
{
	const struct box_ring *ring = cursor->ring;
	const struct box_block *block = &ring->blocks[cursor->block];
	struct rs_cpu_state state;

	if (cursor->block && block[-1].loss_follows && !cursor->is_in_gap) {
		cursor->is_in_gap = true;
		cursor->event.time++;
		return yield_state(cursor, cursor->state);
	}
	if (cursor->block == ring->block_count) {
		cursor->next = cursor->end = NULL;
		return BOX_END;
	}
	cursor->block++;
	cursor->next = (const uint8_t *)(block->header + 1);
	cursor->end = block->end;
	cursor->event.time = block->first_time;
	cursor->tid = block->header->context.tid;
	if (!cursor->is_in_gap)
		return BOX_END;

	cursor->is_in_gap = false;
	state = block->header->state;
	state.prio = priority_in_block(cursor);
	return yield_state(cursor, state);
}

/* Before Linux 6.4 a message is as the console got it: "[    1.234567] text\n". */
static struct text bare_message(struct text message)
{
	struct text rest = message, stamp;

	if (!message.size)
		return message;
	stamp = text_split(&rest, ']');
	if (text_starts_with(stamp, "[") && text_starts_with(rest, " ") &&
	    strspn(stamp.start + 1, " 0123456789.") == stamp.size - 1) {
		message = rest;
		text_skip(&message, 1);
	}
	if (message.size && message.start[message.size - 1] == '\n')
		message.size--;
	return message;
}

/* Returns BOX_END if @record is nothing to yield. */
static enum box_record decode(struct box_cursor *cursor, struct stored *record)
{
	const struct bank *bank = cursor->ring->bank;
	struct event *event = &cursor->event;
	void *fields = cursor->fields;
	uint16_t *call = fields;

	event->time = MAX(time_after(bank, record, event->time), event->time);
	event->type = type_of(bank, record);
	event->tid = cursor->tid;
	event->fields = fields;
	copy_fields(fields, sizeof(cursor->fields), record);
	if (record->type == RS_BOX_TASK)
		return BOX_TASK;
	if (record->type == RS_BOX_CLOCKS)
		return BOX_CLOCKS;

	switch (event->type) {
	case RS_BLOCK_END:
		return BOX_END;
	case RS_CONTEXT:
		cursor->tid = ((const struct rs_context *)fields)->tid;
		return BOX_END;
	case RS_CPU_STATE:
		return yield_state(cursor, *(const struct rs_cpu_state *)fields);
	case RS_SWITCH:
		cursor->tid = ((const struct rs_switch *)fields)->next_tid;
		cursor->state.prio = ((const struct rs_switch *)fields)->next_prio;
		break;
	case RS_SYSCALL_ENTRY:
	case RS_CALL_SKIPPED:
		if (!(*call & RS_CALL_UNKNOWN))
			*call = *call < RS_MAX_CALLS ? bank->calls[*call] : SYSCALL_UNNAMED;
		break;
	case RS_LOG:
		record->text = bare_message(record->text);
		break;
	default:
		break;
	}
	event->text = record->text.start;
	event->text_size = (uint32_t)record->text.size;
	return BOX_EVENT;
}

enum box_record box_cursor_next(struct box_cursor *cursor)
{
	struct stored record;

	do {
		if (cursor->next && parse(&record, cursor->ring->bank, cursor->next, cursor->end)) {
			cursor->next = record.end;
			cursor->kind = decode(cursor, &record);
		} else {
			cursor->kind = change_block(cursor);
		}
	} while (cursor->kind == BOX_END && cursor->next);
	return cursor->kind;
}
