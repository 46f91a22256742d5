/* SPDX-License-Identifier: MIT */
/* A hash map from non-zero integers to non-zero integers or pointers. */
#ifndef BASE_MAP_H
#define BASE_MAP_H

#include "base/base.h"

#define HASH_MULTIPLIER UINT64_C(0x9e3779b97f4a7c15) /* 2^64 over the golden ratio */

struct map_entry {
	uint64_t key; /* 0 if the entry is free */
	union {
		void *pointer;
		size_t number;
	};
};

/* Open addressing with linear probing, never more than half full. */
struct map {
	struct map_entry *entries;
	size_t mask;
	size_t count;
};

void map_init(struct map *map);
void map_destroy(struct map *map);
void map_destroy_and_free(struct map *map);

void map_remove(struct map *map, uint64_t key);
void map_remove_entry(struct map *map, struct map_entry *entry);

/* Takes the free @entry that map_find() gave for the key. Returns it, or where it has moved. */
struct map_entry *map_claim(struct map *map, struct map_entry *entry, uint64_t key);

static inline size_t map_home(const struct map *map, uint64_t key)
{
	return (size_t)(key * HASH_MULTIPLIER >> 32) & map->mask;
}

/* Returns the key's entry, or else a free one, whose value is 0. */
static inline struct map_entry *map_find(const struct map *map, uint64_t key)
{
	size_t at = map_home(map, key);

	while (map->entries[at].key != key && map->entries[at].key)
		at = (at + 1) & map->mask;
	return &map->entries[at];
}

/* Returns the key's entry, with a value of 0 if it is new. */
struct map_entry *map_insert(struct map *map, uint64_t key);

void *map_add_object(struct map *map, uint64_t key, size_t size) COLD;

/* Returns the key's object, which is @size bytes of zeros if it is new. */
static inline void *map_get(struct map *map, uint64_t key, size_t size)
{
	void *object = map_find(map, key)->pointer;

	return likely(object) ? object : map_add_object(map, key, size);
}

/* The body must not insert or remove. */
#define map_for_each(map, entry)                                                              \
	for (struct map_entry *entry = (map)->entries; entry <= (map)->entries + (map)->mask; \
	     entry++)                                                                         \
		if (entry->key)

#endif
