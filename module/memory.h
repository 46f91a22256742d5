/* SPDX-License-Identifier: GPL-2.0-only */
/* How the module gets memory, and how much of it the rings may take. */
#ifndef RS_MEMORY_H
#define RS_MEMORY_H

#include <linux/types.h>

/* Returns the largest ring size that is allowed at present. It is a power of two, or 0. */
u32 rs_memory_ring_limit(void);

/* Returns zeroed memory for remap_vmalloc_range(), or NULL. vfree() frees it. */
void *rs_memory_alloc(size_t size);

#endif
