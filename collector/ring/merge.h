/* SPDX-License-Identifier: MIT */
/*
 * Merges the CPUs' events by time, in rounds. A round releases the events from before its
 * horizon, a time that the caller reads before it looks at any ring. If one event caused another
 * it was committed first, so it is never released second.
 */
#ifndef RING_MERGE_H
#define RING_MERGE_H

#include "ring/decoder.h"

/* A decoder that holds an event, with that event's time. */
struct merge_entry {
	uint64_t time;
	struct decoder *decoder;
};

struct merge {
	/* A min-heap. Every entry from @count on has the time UINT64_MAX. */
	struct merge_entry *heap;
	unsigned int streak; /* how often in a row the top has kept its place */
	size_t count;
	bool top_is_spent; /* heap[0]'s event has been released, and is still lent out */
	bool *is_in_heap; /* by CPU */
	uint64_t horizon;
	uint64_t time; /* of the last event released */
};

/* Prepares to release events with times after @start_time. */
void merge_init(struct merge *merge, uint32_t cpu_limit, uint64_t start_time);
void merge_destroy(struct merge *merge);

/* Begins a round, or moves its horizon. Then offer every decoder, and take events until none. */
void merge_begin(struct merge *merge, uint64_t horizon);
/* Adds a refilled @decoder to the merge, if it has an event and is not there already. */
void merge_offer(struct merge *merge, struct decoder *decoder);

/*
 * Fills in up to @room @events and returns how many, or 0 at the horizon. The array must have
 * started as zeros. The events' fields are lent until the next call.
 *
 * An RS_CPU_STATE comes alone. An event that had to be dated later comes last in its batch, so
 * its decoder still has the recorded time.
 */
size_t merge_take(struct merge *merge, struct event *events, size_t room);

#endif
