// SPDX-License-Identifier: MIT
#include "model/allocations.h"

void allocations_init(struct allocations *allocations)
{
	*allocations = (struct allocations){ 0 };
	for (enum pool pool = 0; pool < POOLS; pool++)
		map_init(&allocations->sizes[pool]);
}

void allocations_destroy(struct allocations *allocations)
{
	for (enum pool pool = 0; pool < POOLS; pool++)
		map_destroy(&allocations->sizes[pool]);
}

void allocations_forget(struct allocations *allocations)
{
	for (enum pool pool = 0; pool < POOLS; pool++) {
		map_destroy(&allocations->sizes[pool]);
		map_init(&allocations->sizes[pool]);
		allocations->outstanding[pool] = 0;
	}
}

bool allocations_add(struct allocations *allocations, enum pool pool, uint64_t object,
		     uint32_t bytes)
{
	struct map *sizes = &allocations->sizes[pool];
	struct map_entry *entry = map_find(sizes, object);

	if (unlikely(!object || (sizes->count >= MAX_TRACKED_ALLOCATIONS && !entry->key)))
		return false;
	if (!entry->key)
		entry = map_claim(sizes, entry, object);
	/* An object that is still in the table was freed by a path with no tracepoint. */
	allocations->outstanding[pool] += (uint64_t)bytes - entry->number;
	entry->number = bytes;
	return true;
}

uint32_t allocations_remove(struct allocations *allocations, enum pool pool, uint64_t object)
{
	struct map_entry *entry = map_find(&allocations->sizes[pool], object);
	const uint32_t bytes = (uint32_t)entry->number;

	allocations->outstanding[pool] -= bytes;
	map_remove_entry(&allocations->sizes[pool], entry);
	return bytes;
}
