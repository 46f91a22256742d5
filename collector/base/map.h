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
	size_t mask; /* the number of entries, which is a power of two, less one */
	size_t count; /* of the entries in use */
};

/* Makes an empty map, which one of the next two functions must destroy. */
void map_init(struct map *map);
void map_destroy(struct map *map);
/* As map_destroy(), and calls free() on the ->pointer of each entry. */
void map_destroy_and_free(struct map *map);

/* These do nothing if the key is absent. They may move other entries, and free no value. */
void map_remove(struct map *map, uint64_t key);
void map_remove_entry(struct map *map, struct map_entry *entry);

/* This is map_remove_entry() for an entry in use. It makes no call if no other need move. */
static inline void map_release(struct map *map, struct map_entry *entry)
{
	if (unlikely(entry == map->entries + map->mask || entry[1].key)) {
		map_remove_entry(map, entry);
		return;
	}
	*entry = (struct map_entry){ 0 };
	map->count--;
}

/* The slow path of map_claim(). Doubles the map, and returns the free entry for @key in it. */
struct map_entry *map_grow(struct map *map, uint64_t key);

/*
 * Inserts @key, which is not 0, at the free @entry that map_find() returned for it. That saves a
 * second search. Returns the entry, which has moved if the map had to grow.
 */
static inline struct map_entry *map_claim(struct map *map, struct map_entry *entry, uint64_t key)
{
	if (unlikely(map->count > map->mask / 2))
		entry = map_grow(map, key);
	entry->key = key;
	map->count++;
	return entry;
}

/* Returns the index at which the search for @key starts. */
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

/* Returns the key's entry, with a value of 0 if it is new. Other entries may move. */
struct map_entry *map_insert(struct map *map, uint64_t key);

/* The slow path of map_get(). */
void *map_add_object(struct map *map, uint64_t key, size_t size) COLD;

/* Returns the key's object, first allocating @size zeroed bytes for it if it has none. */
static inline void *map_get(struct map *map, uint64_t key, size_t size)
{
	void *object = map_find(map, key)->pointer;

	if (likely(object))
		return object;
	return map_add_object(map, key, size);
}

/* Visits each entry in use. The body must not insert or remove. */
#define map_for_each(map, entry)                                                              \
	for (struct map_entry *entry = (map)->entries; entry <= (map)->entries + (map)->mask; \
	     entry++)                                                                         \
		if (entry->key)

#endif
