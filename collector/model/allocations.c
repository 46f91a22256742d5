// SPDX-License-Identifier: MIT
#include "model/allocations.h"

#include <string.h>
#include <sys/auxv.h>

void allocations_init(struct allocations *allocations)
{
	*allocations = (struct allocations){ 0 };
	for (enum pool pool = 0; pool < POOLS; pool++)
		map_init(&allocations->sizes[pool]);
	/* getrandom() would block early in a boot; every process is given these. */
	memcpy(allocations->secret, (const void *)getauxval(AT_RANDOM),
	       sizeof(allocations->secret));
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

void allocations_add(struct allocations *allocations, enum pool pool, uint64_t object,
		     uint32_t bytes)
{
	struct map *sizes = &allocations->sizes[pool];
	struct map_entry *entry = map_find(sizes, object);

	if (unlikely(!object || (sizes->count >= MAX_TRACKED_ALLOCATIONS && !entry->key))) {
		allocations->untracked++;
		return;
	}
	/* If the address is still there, it was freed by a path with no tracepoint. */
	if (!entry->key)
		entry = map_claim(sizes, entry, object);
	allocations->outstanding[pool] += (uint64_t)bytes - entry->number;
	entry->number = bytes;
}

uint32_t allocations_remove(struct allocations *allocations, enum pool pool, uint64_t object)
{
	struct map_entry *entry = map_find(&allocations->sizes[pool], object);
	const uint32_t bytes = (uint32_t)entry->number;

	allocations->outstanding[pool] -= bytes;
	map_remove_entry(&allocations->sizes[pool], entry);
	return bytes;
}

static uint64_t rotate(uint64_t value, unsigned int bits)
{
	return value << bits | value >> (64 - bits);
}

static ALWAYS_INLINE void sip_round(uint64_t v[4])
{
	v[0] += v[1];
	v[2] += v[3];
	v[1] = rotate(v[1], 13) ^ v[0];
	v[3] = rotate(v[3], 16) ^ v[2];
	v[0] = rotate(v[0], 32) + v[3];
	v[2] += v[1];
	v[1] = rotate(v[1], 17) ^ v[2];
	v[3] = rotate(v[3], 21) ^ v[0];
	v[2] = rotate(v[2], 32);
}

/* SipHash-1-3 of the address, cut to a size that is short to write and to read. */
uint64_t allocations_opaque_id(const struct allocations *allocations, uint64_t object)
{
	const uint64_t *key = allocations->secret;
	const uint64_t words[] = { object, (uint64_t)sizeof(object) << 56 };
	uint64_t v[] = { key[0] ^ 0x736f6d6570736575, key[1] ^ 0x646f72616e646f6d,
			 key[0] ^ 0x6c7967656e657261, key[1] ^ 0x7465646279746573 };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		v[3] ^= words[i];
		sip_round(v);
		v[0] ^= words[i];
	}
	v[2] ^= 0xff;
	for (int i = 0; i < 3; i++)
		sip_round(v);
	return (v[0] ^ v[1] ^ v[2] ^ v[3]) >> 15;
}
