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
bool allocations_add(struct allocations *allocations, enum pool pool, uint64_t object,
		     uint32_t bytes);

/* Removes an object. Returns its size, or 0 if its allocation was not seen. */
uint32_t allocations_remove(struct allocations *allocations, enum pool pool, uint64_t object);

#endif
