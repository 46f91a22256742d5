/* SPDX-License-Identifier: MIT */
/* The kernel's allocations that were seen to be made, and not yet to be freed. */
#ifndef MODEL_ALLOCATIONS_H
#define MODEL_ALLOCATIONS_H

#include "base/map.h"

/* This many in each pool bound the collector's memory. Further ones are not added up. */
#define MAX_TRACKED_ALLOCATIONS (UINT32_C(1) << 17)

enum pool { POOL_SLAB, POOL_PAGES, POOL_VMALLOC, POOLS };

struct allocations {
	struct map sizes[POOLS]; /* from an object's address to its bytes */
	uint64_t outstanding[POOLS]; /* the sum of those */
};

/* Makes an empty table, which allocations_destroy() frees. */
void allocations_init(struct allocations *allocations);
void allocations_destroy(struct allocations *allocations);

/* Empties the table. */
void allocations_forget(struct allocations *allocations);

/* Adds an object. Returns false, and does not, if the pool is at its limit or @object is 0. */
static inline bool allocations_add(struct allocations *allocations, enum pool pool, uint64_t object,
				   uint32_t bytes)
{
	struct map *sizes = &allocations->sizes[pool];
	struct map_entry *entry = map_find(sizes, object);

	if (likely(!entry->key)) {
		if (unlikely(!object || sizes->count >= MAX_TRACKED_ALLOCATIONS))
			return false;
		entry = map_claim(sizes, entry, object);
	}
	/* An object that is still in the table was freed by a path with no tracepoint. */
	allocations->outstanding[pool] += (uint64_t)bytes - entry->number;
	entry->number = bytes;
	return true;
}

/* Removes an object. Returns its size, or 0 if its allocation was not seen. */
static inline uint32_t allocations_remove(struct allocations *allocations, enum pool pool,
					  uint64_t object)
{
	struct map_entry *entry = map_find(&allocations->sizes[pool], object);
	const uint32_t bytes = (uint32_t)entry->number;

	if (!entry->key)
		return 0;
	allocations->outstanding[pool] -= bytes;
	map_release(&allocations->sizes[pool], entry);
	return bytes;
}

#endif
