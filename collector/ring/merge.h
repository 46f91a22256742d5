/* SPDX-License-Identifier: MIT */
/*
 * Merges the CPUs' events by time, in rounds. A round releases the events from before its
 * horizon, a time that the caller reads before it looks at any ring. If one event caused another
 * it was committed first, so it is never released second.
 */
#ifndef RING_MERGE_H
#define RING_MERGE_H

#include "ring/decoder.h"

/* One CPU's place in the merge. */
struct merge_entry {
	uint64_t time; /* of the event that its decoder holds, or UINT64_MAX if that has none */
	struct decoder *decoder;
	size_t first_match; /* its parent in the tree */
};

/*
 * The CPUs that have events play a knockout tournament, which the earliest wins. Match 1 is the
 * final, and match N is between the winners of 2N and 2N + 1. Each match keeps its loser, so the
 * winner's next event needs only to replay the matches on its own way up.
 */
struct merge {
	struct merge_entry *top; /* the winner */
	struct merge_entry **losers; /* by match */
	unsigned int streak; /* how often in a row the top has kept its place */
	bool top_is_spent; /* its event has been released, and is still lent out */
	bool has_newcomers; /* which are not in the tournament yet */
	struct merge_entry *entries; /* by CPU */
	uint32_t cpu_limit;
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
