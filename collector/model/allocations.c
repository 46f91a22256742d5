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
