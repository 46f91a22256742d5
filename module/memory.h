/* SPDX-License-Identifier: GPL-2.0-only */
/* How the module gets memory. Nothing that it needs is worth another process's life. */
#ifndef RS_MEMORY_H
#define RS_MEMORY_H

#include <linux/gfp.h>
#include <linux/mm_types.h>

/* For every allocation. It fails where GFP_KERNEL would call the OOM killer. */
#define RS_GFP (GFP_KERNEL | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)

/* Returns the largest ring size that is allowed at present. It is a power of two, or 0. */
u32 rs_memory_ring_limit(void);

/* Returns whole, zeroed pages for vfree() to free, or NULL. */
void *rs_memory_alloc(size_t size);

/* Maps @memory, from rs_memory_alloc(), over all of @vma. The caller has checked its size. */
int rs_memory_map(struct vm_area_struct *vma, void *memory);

#endif
