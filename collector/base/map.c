// SPDX-License-Identifier: MIT
/* The parts of the hash map that change it. Look-ups are inline, in map.h. */
#include "base/map.h"

#include <assert.h>
#include <stdlib.h>

#include "base/pages.h"

#define INITIAL_CAPACITY 64

static void init_with_capacity(struct map *map, size_t capacity)
{
	*map = (struct map){
		.entries = xcalloc(capacity, sizeof(*map->entries)),
		.mask = capacity - 1,
	};
}

void map_init(struct map *map)
{
	init_with_capacity(map, INITIAL_CAPACITY);
}

void map_destroy(struct map *map)
{
	pages_free(map->entries);
}

void map_destroy_and_free(struct map *map)
{
	map_for_each(map, entry)
		free(entry->pointer);
	map_destroy(map);
}

NOINLINE struct map_entry *map_grow(struct map *map, uint64_t key)
{
	struct map old = *map;

	init_with_capacity(map, 2 * (old.mask + 1));
	map->count = old.count;
	map_for_each(&old, entry)
		*map_find(map, entry->key) = *entry;
	map_destroy(&old);
	return map_find(map, key);
}

HOT struct map_entry *map_insert(struct map *map, uint64_t key)
{
	struct map_entry *entry = map_find(map, key);

	if (entry->key)
		return entry;
	assert(key);
	return map_claim(map, entry, key);
}

void *map_add_object(struct map *map, uint64_t key, size_t size)
{
	void *object = xcalloc(1, size);

	map_insert(map, key)->pointer = object;
	return object;
}

void map_remove(struct map *map, uint64_t key)
{
	map_remove_entry(map, map_find(map, key));
}

HOT void map_remove_entry(struct map *map, struct map_entry *entry)
{
	size_t hole = (size_t)(entry - map->entries);

	if (!entry->key)
		return;
	map->count--;

	/* A search stops at a hole, so move into it each entry that would be hidden behind it. */
	for (size_t at = (hole + 1) & map->mask; map->entries[at].key; at = (at + 1) & map->mask) {
		size_t from_home = (at - map_home(map, map->entries[at].key)) & map->mask;

		if (from_home >= ((at - hole) & map->mask)) {
			map->entries[hole] = map->entries[at];
			hole = at;
		}
	}
	map->entries[hole] = (struct map_entry){ 0 };
}
