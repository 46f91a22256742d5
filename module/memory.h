/* SPDX-License-Identifier: GPL-2.0-only */
/* How the module gets memory. Nothing that it needs is worth another process's life. */
#ifndef RS_MEMORY_H
#define RS_MEMORY_H

#include <linux/gfp.h>
#include <linux/mm_types.h>
#include <linux/percpu.h>
#include <linux/sizes.h>

/* For every allocation. It fails where GFP_KERNEL would call the OOM killer. */
#define RS_GFP (GFP_KERNEL | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)

/* The per-CPU allocator ignores the flag with which RS_GFP avoids the OOM killer. */
#define RS_PERCPU_GFP (GFP_KERNEL | __GFP_NORETRY | __GFP_NOWARN)

/* Returns the largest ring size that is allowed at present. It is a power of two, or 0. */
u32 rs_memory_ring_limit(void);

/* Returns whole, zeroed pages for vfree() to free, or NULL. */
void *rs_memory_alloc(size_t size);

/*
 * A ring's memory. The kernel maps or unmaps a range without a pause, so a ring is made of
 * pieces, which lie end to end only in the collector. Each holds a whole number of blocks.
 */
#define RS_PIECE_SIZE SZ_512K

struct rs_pieces {
	size_t count, piece_size;
	void *starts[];
};

/*
 * Returns @size zeroed bytes, or NULL. @size is a power of two. It holds up other tasks only
 * briefly, however large that is.
 */
struct rs_pieces *rs_memory_alloc_ring(size_t size);

/* @ring may be NULL. */
void rs_memory_free_ring(struct rs_pieces *ring);

static inline void *rs_memory_at(const struct rs_pieces *ring, size_t offset)
{
	return ring->starts[offset / RS_PIECE_SIZE] + offset % RS_PIECE_SIZE;
}

/* Allocations that are freed together. All zeros is an empty pool. */
struct rs_pool {
	void *plain[8];
	void __percpu *percpu[8];
	unsigned int plain_count, percpu_count;
};

/*
 * What lasts until the module is unloaded. DEFINE_PER_CPU() would take its memory from the 8 KiB
 * that all modules share, and could keep a driver from loading.
 */
extern struct rs_pool rs_module_pool;

/* These return zeroed memory, or NULL. The callers for one pool must keep apart. */
void *rs_pool_alloc(struct rs_pool *pool, size_t size);
#define rs_pool_alloc_percpu(pool, type) \
	((typeof(type) __percpu *)__rs_pool_alloc_percpu(pool, sizeof(type), __alignof__(type)))
void __percpu *__rs_pool_alloc_percpu(struct rs_pool *pool, size_t size, size_t alignment);

void rs_pool_free(struct rs_pool *pool);

/* These map the memory over all of @vma. The caller has checked its size. */
int rs_memory_map(struct vm_area_struct *vma, void *memory);
int rs_memory_map_ring(struct vm_area_struct *vma, const struct rs_pieces *ring);

#endif
