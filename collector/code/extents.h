/* SPDX-License-Identifier: MIT */
/* Reads where each function begins and ends from .eh_frame, which a stripped file still has. */
#ifndef CODE_EXTENTS_H
#define CODE_EXTENTS_H

#include "symbols/elf_file.h"

/* A function, or a part that the compiler has moved out of one. */
struct extent {
	uint64_t start;
	uint32_t size;
	bool is_fragment; /* its start is jumped to and not called, as that of NAME.cold is */
	bool has_handlers; /* it has code that only an exception reaches */
};

struct extents {
	struct extent *all; /* sorted by start */
	size_t count;
};

/* Leaves out whatever it cannot parse. */
void extents_init(struct extents *extents, const struct elf_file *elf, int fd);
void extents_destroy(struct extents *extents);

/* Returns the extent that holds @address, or NULL. */
const struct extent *extents_find(const struct extents *extents, uint64_t address);

static inline bool extent_holds(const struct extent *extent, uint64_t address)
{
	return address - extent->start < extent->size;
}

#endif
