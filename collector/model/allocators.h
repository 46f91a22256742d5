/* SPDX-License-Identifier: MIT */
/* The functions by which a C or C++ program takes memory, and gives it back. */
#ifndef MODEL_ALLOCATORS_H
#define MODEL_ALLOCATORS_H

#include "base/text.h"

enum allocator_effect {
	ALLOCATES, /* It returns the address. */
	ALLOCATES_ARRAY, /* as calloc() */
	ALLOCATES_INTO, /* It stores the address through its first argument. */
	REALLOCATES,
	FREES,
	MAPS,
	REMAPS,
	UNMAPS,
};

struct allocator {
	const char *name; /* its symbol */
	enum allocator_effect effect;
	uint8_t size_argument;
};

/* The first is malloc(). The list ends with a row without a name. */
extern const struct allocator allocators[];

/* Returns the allocator whose symbol is @name, or NULL. */
const struct allocator *allocator_find(struct text name);

static inline bool allocator_only_releases(const struct allocator *allocator)
{
	return allocator->effect == FREES || allocator->effect == UNMAPS;
}

/* Returns whether @allocator is a form of C++'s operator new or operator delete. */
static inline bool allocator_is_operator(const struct allocator *allocator)
{
	return allocator->name[0] == '_';
}

#endif
