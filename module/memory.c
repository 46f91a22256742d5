// SPDX-License-Identifier: GPL-2.0-only
/* Allocates and maps the module's large buffers, and limits the size of the rings. */
#include <linux/log2.h>
#include <linux/mm.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "compat/compat.h"
#include "compat/page_tables.h"
#include "memory.h"
#include "uapi/ring.h"

struct rs_pool rs_module_pool;

/* Returns how many pages of @zone si_mem_available() counts, although a ring cannot have them. */
static unsigned long pages_out_of_reach(struct zone *zone)
{
	const unsigned long cache = zone_page_state(zone, NR_ZONE_ACTIVE_FILE) +
				    zone_page_state(zone, NR_ZONE_INACTIVE_FILE);
	const unsigned long free_cma = zone_page_state(zone, NR_FREE_CMA_PAGES);

	/* Like CMA, this zone is only for pages that can be moved. */
	if (zone_idx(zone) == ZONE_MOVABLE)
		return zone_page_state(zone, NR_FREE_PAGES) + cache;
	/* The allocator would use up lowmem before it reclaimed highmem. */
	if (zone_idx(zone) > ZONE_NORMAL)
		return free_cma + cache;
	/* Whatever is in use of CMA may be page cache. */
	return max(free_cma, min(free_cma + cache, rs_zone_cma_pages(zone)));
}

/* Returns how many pages the rings could get without swapping. */
static unsigned long available_pages(void)
{
	long pages = si_mem_available();
	int node, zone;

	for_each_online_node(node) for (zone = 0; zone <= ZONE_MOVABLE; zone++)
		pages -= pages_out_of_reach(&NODE_DATA(node)->node_zones[zone]);
	return max(pages, 0L);
}

u32 rs_memory_ring_limit(void)
{
	unsigned long pages = available_pages() / 2;

	/* Here vmalloc's addresses are scarce, and drivers and new threads need them too. */
	if (!IS_ENABLED(CONFIG_64BIT))
		pages = min(pages, ((VMALLOC_END - VMALLOC_START) >> PAGE_SHIFT) * 2 / 3);
	pages = min_t(unsigned long, pages / num_online_cpus(), RS_MAX_RING_SIZE >> PAGE_SHIFT);
	if (!pages)
		return 0;
	return rounddown_pow_of_two(pages) << PAGE_SHIFT;
}

void *rs_memory_alloc(size_t size)
{
	/* vmalloc's page tables ignore the flags, but no NOFS allocation calls the OOM killer. */
	const unsigned int flags = memalloc_nofs_save();
	void *memory;

	/* Only vmalloc_user() aligns the memory so that a user's mapping shares its cache lines. */
	if (rs_cache_has_aliases())
		memory = vmalloc_user(size);
	else
		memory = __vmalloc(PAGE_ALIGN(size), RS_GFP | __GFP_ZERO);
	memalloc_nofs_restore(flags);
	return memory;
}

/*
 * vmalloc() takes single pages, and a CPU that is asked for many of those fetches or returns two
 * thousand at once, with interrupts masked. A block of this order bypasses the CPU's lists.
 */
#define CHUNK_ORDER (PAGE_ALLOC_COSTLY_ORDER + 1)

/* Returns zeroed pages, at most @count, or NULL. Nothing is reclaimed or moved to get several. */
static struct page *alloc_chunk(size_t count)
{
	const gfp_t gfp = RS_GFP | __GFP_HIGHMEM | __GFP_ZERO;
	struct page *page = NULL;

	if (count >= BIT(CHUNK_ORDER))
		page = alloc_pages((gfp & ~(__GFP_RECLAIM | __GFP_RETRY_MAYFAIL)) | __GFP_COMP |
					   __GFP_NOMEMALLOC,
				   CHUNK_ORDER);
	if (!page)
		page = alloc_page(gfp);
	return page;
}

static void free_chunks(struct list_head *chunks)
{
	struct page *chunk, *next;

	list_for_each_entry_safe(chunk, next, chunks, lru) {
		list_del(&chunk->lru);
		__free_pages(chunk, compound_order(chunk));
		cond_resched();
	}
}

/* Fills in @count @pages, and lists their chunks. Returns false if memory runs out. */
static bool alloc_chunks(struct list_head *chunks, struct page **pages, size_t count)
{
	for (size_t done = 0; done < count;) {
		struct page *chunk = alloc_chunk(count - done);

		if (!chunk)
			return false;
		list_add(&chunk->lru, chunks);
		for (unsigned long i = 0; i < compound_nr(chunk); i++)
			pages[done++] = chunk + i;
		cond_resched();
	}
	return true;
}

static void *alloc_piece(size_t size)
{
	const size_t count = PFN_UP(size);
	struct page **pages;
	unsigned int flags;
	LIST_HEAD(chunks);
	void *piece = NULL;

	if (rs_cache_has_aliases())
		return rs_memory_alloc(size);
	pages = kcalloc(count, sizeof(*pages), RS_GFP);
	flags = memalloc_nofs_save();
	if (pages && alloc_chunks(&chunks, pages, count))
		piece = vmap(pages, count, VM_MAP, PAGE_KERNEL);
	memalloc_nofs_restore(flags);
	if (!piece)
		free_chunks(&chunks);
	kfree(pages);
	return piece;
}

static void free_piece(void *piece, size_t size)
{
	LIST_HEAD(chunks);

	if (rs_cache_has_aliases()) {
		vfree(piece);
		return;
	}
	for (size_t offset = 0; offset < size;) {
		struct page *chunk = vmalloc_to_page(piece + offset);

		list_add(&chunk->lru, &chunks);
		offset += page_size(chunk);
	}
	vunmap(piece);
	free_chunks(&chunks);
}

struct rs_pieces *rs_memory_alloc_ring(size_t size)
{
	const size_t count = DIV_ROUND_UP(size, RS_PIECE_SIZE);
	struct rs_pieces *ring = kzalloc(struct_size(ring, starts, count), RS_GFP);

	if (!ring)
		return NULL;
	ring->piece_size = size / count;
	while (ring->count < count) {
		void *piece = alloc_piece(ring->piece_size);

		if (!piece) {
			rs_memory_free_ring(ring);
			return NULL;
		}
		ring->starts[ring->count++] = piece;
		cond_resched();
	}
	return ring;
}

void rs_memory_free_ring(struct rs_pieces *ring)
{
	if (!ring)
		return;
	for (size_t i = 0; i < ring->count; i++) {
		free_piece(ring->starts[i], ring->piece_size);
		cond_resched();
	}
	kfree(ring);
}

void *rs_pool_alloc(struct rs_pool *pool, size_t size)
{
	void *memory;

	if (WARN_ON(pool->plain_count == ARRAY_SIZE(pool->plain)))
		return NULL;
	memory = kvzalloc(size, RS_GFP);
	if (memory)
		pool->plain[pool->plain_count++] = memory;
	return memory;
}

void __percpu *__rs_pool_alloc_percpu(struct rs_pool *pool, size_t size, size_t alignment)
{
	void __percpu *area;

	if (WARN_ON(pool->percpu_count == ARRAY_SIZE(pool->percpu)))
		return NULL;
	area = __alloc_percpu_gfp(size, alignment, RS_PERCPU_GFP);
	if (area)
		pool->percpu[pool->percpu_count++] = area;
	return area;
}

void rs_pool_free(struct rs_pool *pool)
{
	while (pool->plain_count)
		kvfree(pool->plain[--pool->plain_count]);
	while (pool->percpu_count)
		free_percpu(pool->percpu[--pool->percpu_count]);
}

/* remap_vmalloc_range() accepts only memory from vmalloc_user(), which takes no flags. */
static int map_range(struct vm_area_struct *vma, unsigned long address, void *memory, size_t size)
{
	int err = 0;

	vm_flags_set(vma, VM_DONTEXPAND | VM_DONTDUMP);
	for (size_t done = 0; done < size && !err; done += PAGE_SIZE) {
		err = vm_insert_page(vma, address + done, vmalloc_to_page(memory + done));
		cond_resched();
	}
	return err;
}

int rs_memory_map(struct vm_area_struct *vma, void *memory)
{
	return map_range(vma, vma->vm_start, memory, vma->vm_end - vma->vm_start);
}

int rs_memory_map_ring(struct vm_area_struct *vma, const struct rs_pieces *ring)
{
	int err = 0;

	for (size_t i = 0; i < ring->count && !err; i++)
		err = map_range(vma, vma->vm_start + i * ring->piece_size, ring->starts[i],
				ring->piece_size);
	return err;
}
