/* SPDX-License-Identifier: MIT */
/*
 * Reads one CPU's ring in a bank, from its oldest record to its newest. It gives only what the
 * seals vouch for, and a gap in the place of the rest.
 */
#ifndef BLACKBOX_CURSOR_H
#define BLACKBOX_CURSOR_H

#include "blackbox/bank.h"

/* What has been found of a ring. */
struct box_ring {
	const struct bank *bank;
	uint32_t cpu;
	struct box_block {
		const struct rs_block *header;
		const uint8_t *end; /* of its last sealed record */
		uint64_t first_time, last_time;
		bool is_full;
		bool loss_follows; /* records after it are missing */
	} * blocks; /* those that have any sealed record, the oldest first */
	size_t block_count;
	size_t damaged_count; /* of the blocks that are wholly or partly lost */
};

void box_ring_open(struct box_ring *ring, const struct bank *bank, uint32_t cpu);
void box_ring_close(struct box_ring *ring);

/* Returns whether there were records before the oldest one that is left. */
static inline bool box_ring_has_wrapped(const struct box_ring *ring)
{
	if (!ring->block_count)
		return ring->damaged_count;
	return ring->blocks[0].header->state.status != RS_CPU_UNSEEN;
}

/* The state of a CPU whose records are missing. Each block names its tasks, so no name is. */
#define BOX_GAP_TIER RS_TIER_IDENTITY

enum box_record { BOX_END, BOX_EVENT, BOX_TASK, BOX_CLOCKS };

struct box_cursor {
	const struct box_ring *ring;
	size_t block; /* the next to enter */
	const uint8_t *next, *end;
	bool is_in_gap;

	/* The last record. For BOX_TASK and BOX_CLOCKS, the event has only its time and fields. */
	enum box_record kind;
	struct event event;
	uint32_t fields[64]; /* as this ringside has them */

	/* The CPU, once that record has taken effect. */
	uint32_t tid;
	struct rs_cpu_state state;
};

void box_cursor_init(struct box_cursor *cursor, const struct box_ring *ring);

/* Moves to the next record, and returns its kind. */
enum box_record box_cursor_next(struct box_cursor *cursor);

#endif
