/* SPDX-License-Identifier: MIT */
/*
 * Merges the CPUs' events by time, in rounds. A round releases the events from
 * before its horizon, which the caller reads before it looks at any ring. An
 * event that caused another was committed first, so it is never seen second.
 */
#ifndef RING_MERGE_H
#define RING_MERGE_H

#include "ring/decoder.h"

struct merge {
	struct decoder **heap; /* those with an event in hand, the oldest first */
	size_t count;
	bool top_is_spent;
	bool *is_in_heap; /* by CPU */
	uint64_t horizon;
	uint64_t time; /* of the last event released */
};

void merge_init(struct merge *merge, uint32_t cpu_limit, uint64_t start_time);
void merge_destroy(struct merge *merge);

/* Begins a round. Then offer every decoder, refilled, and take events until none. */
void merge_begin(struct merge *merge, uint64_t horizon);
void merge_offer(struct merge *merge, struct decoder *decoder);

/*
 * Fills in up to @room events, which must start as zeros, and returns how many. Their fields are
 * lent until the next call. A change of a CPU's state comes alone, and an event whose time
 * was moved comes last, while its decoder still has the true one.
 */
size_t merge_take(struct merge *merge, struct event *events, size_t room);

#endif
