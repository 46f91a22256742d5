/* SPDX-License-Identifier: MIT */
/* Kernel allocations that were seen to be made and not yet to be freed. */
#ifndef MODEL_ALLOCATIONS_H
#define MODEL_ALLOCATIONS_H

#include "base/map.h"

/* Bounds the collector's memory. Further allocations are recorded, but not added up. */
#define MAX_TRACKED_ALLOCATIONS (UINT32_C(1) << 17)

enum pool { POOL_SLAB, POOL_PAGES, POOLS };

struct allocations {
	struct map sizes[POOLS];
	uint64_t outstanding[POOLS]; /* bytes */
	uint64_t untracked;
	uint64_t secret[2];
};

void allocations_init(struct allocations *allocations);
void allocations_destroy(struct allocations *allocations);
void allocations_forget(struct allocations *allocations);

void allocations_add(struct allocations *allocations, enum pool pool, uint64_t object,
		     uint32_t bytes);
/* Returns the object's size, or 0 if its allocation was not seen. */
uint32_t allocations_remove(struct allocations *allocations, enum pool pool, uint64_t object);

/* Stands for an address in the file, and tells nothing of it. */
uint64_t allocations_opaque_id(const struct allocations *allocations, uint64_t object);

#endif
