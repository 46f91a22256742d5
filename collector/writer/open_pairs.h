/* SPDX-License-Identifier: MIT */
/* The slices that trace events have begun and not yet ended. */
#ifndef WRITER_OPEN_PAIRS_H
#define WRITER_OPEN_PAIRS_H

#include "model/field_values.h"
#include "perfetto/tracks.h"

/* Beyond this many, the oldest is cut. */
#define MAX_OPEN_PAIRS 1024

/* A thread, or a CPU's interrupts. Its slices may overlap in any way, so each has a lane. */
struct pair_owner {
	struct lanes lanes;
	uint32_t open_count;
};

struct open_pair {
	const struct tracepoint *begin;
	struct pair_owner *owner;
	uint64_t key; /* from pair_key() */
	uint64_t lane;
};

/* All zeros is an empty set. */
struct open_pairs {
	struct open_pair *all; /* the oldest first */
	size_t count;
	/* By the index of a begin: two of its slices have been open with one key. */
	bool has_equal_keys[RS_MAX_TRACEPOINTS];
};

/* Returns a digest of the fields that both events of a pair have. */
uint64_t pair_key(const struct tracepoint *tracepoint, struct text record);

/* Adds @pair, whose lane has been taken from its owner. */
void open_pairs_add(struct open_pairs *pairs, const struct open_pair *pair);

/*
 * Cuts what is in the way of the slice @next: one that it repeats, or the oldest if there is no
 * room. Here and below, @index is that of the event which begins the pair.
 */
void open_pairs_make_room(struct open_pairs *pairs, struct tracks *tracks, uint64_t time,
			  size_t index, const struct open_pair *next);

/* Removes the slice that @end ends, and returns its lane; or 0 if there is none. */
uint64_t open_pairs_take(struct open_pairs *pairs, size_t index, const struct open_pair *end);

/* Cuts the slices of @owner; or all, if that is NULL. */
void open_pairs_cut(struct open_pairs *pairs, struct tracks *tracks, uint64_t time,
		    const struct pair_owner *owner);

#endif
