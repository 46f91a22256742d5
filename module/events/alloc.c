// SPDX-License-Identifier: GPL-2.0-only
/*
 * The group "alloc": each allocation and free of kernel memory. Failed allocations and
 * kfree(NULL) are not recorded.
 */
#include <linux/slab.h>

#include "../filter.h"
#include "../probes.h"
#include "../stacks.h"
#include "callers.h"

/* Returns whether the pid filter leaves out the running code. It leaves out every interrupt. */
static bool is_bystander(struct rs_capture *capture)
{
	return rs_filter_is_on(capture) && !(in_task() && rs_filter_has(capture, current));
}

static __always_inline void commit_alloc(struct rs_slot *slot, const void *object,
					 unsigned long site, u32 bytes)
{
	*(struct rs_alloc *)slot->fields = (struct rs_alloc){
		.object = (unsigned long)object,
		.site = site,
		.bytes = bytes,
		.irq_context = rs_irq_context(),
	};
	slot->caller = site;
	rs_commit(slot);
}

static noinline void record_alloc_slowly(struct rs_capture *capture, unsigned long site,
					 const void *object, u32 bytes, enum rs_type type)
{
	struct rs_slot slot;

	if (is_bystander(capture))
		return;
	if (rs_stack_is_wanted(capture, RS_STACK_ALLOC) &&
	    rs_filter_has_context(capture, rs_irq_context()))
		rs_stack_here(capture, RS_STACK_ALLOC);
	if (rs_reserve(capture, &slot, type))
		commit_alloc(&slot, object, site, bytes);
}

static __always_inline void record_alloc(struct rs_capture *capture, enum rs_type type,
					 const void *object, unsigned long site, size_t bytes)
{
	struct rs_slot slot;

	if (unlikely(ZERO_OR_NULL_PTR(object)))
		return;
	if (likely(!rs_filter_is_on(capture)) && !rs_stack_is_wanted(capture, RS_STACK_ALLOC) &&
	    rs_try_reserve(capture, &slot, type, 0, RS_IRQS_UNKNOWN))
		commit_alloc(&slot, object, site, bytes);
	else
		record_alloc_slowly(capture, site, object, bytes, type);
}

static __always_inline void commit_free(struct rs_slot *slot, const void *object,
					unsigned long site, u32 flags)
{
	*(struct rs_free *)slot->fields = (struct rs_free){
		.object = (unsigned long)object,
		.site = site,
		.irq_context = rs_irq_context() | flags,
	};
	slot->caller = site;
	rs_commit(slot);
}

/*
 * A free is recorded even if the pid filter leaves it out, since any task may free what a
 * watched task allocated. It is flagged, so that the collector can ignore the unrelated
 * ones.
 */
static noinline void record_free_slowly(struct rs_capture *capture, unsigned long site,
					const void *object, enum rs_type type)
{
	struct rs_slot slot;

	if (rs_reserve(capture, &slot, type))
		commit_free(&slot, object, site, is_bystander(capture) ? RS_BY_BYSTANDER : 0);
}

static __always_inline void record_free(struct rs_capture *capture, enum rs_type type,
					const void *object, unsigned long site)
{
	struct rs_slot slot;

	if (ZERO_OR_NULL_PTR(object))
		return;
	if (unlikely(rs_filter_is_on(capture)))
		record_free_slowly(capture, site, object, type);
	else if (rs_try_reserve(capture, &slot, type, 0, RS_IRQS_UNKNOWN))
		commit_free(&slot, object, site, 0);
	else
		record_free_slowly(rs_slot_capture(&slot), site, object, type);
}

static void probe_kmalloc(void *capture, unsigned long site, const void *object, size_t asked,
			  size_t bytes, gfp_t gfp, int node)
{
	record_alloc(capture, RS_KMALLOC, object, site, bytes);
}

static void probe_kfree(void *capture, unsigned long site, const void *object)
{
	record_free(capture, RS_KFREE, object, site);
}

static void probe_cache_alloc(void *capture, unsigned long site, const void *object,
			      struct kmem_cache *cache, gfp_t gfp, int node)
{
	record_alloc(capture, RS_CACHE_ALLOC, object, site, kmem_cache_size(cache));
}

static void probe_cache_free(void *capture, unsigned long site, const void *object,
			     const struct kmem_cache *cache)
{
	record_free(capture, RS_CACHE_FREE, object, site);
}

static void probe_page_alloc(void *capture, struct page *page, unsigned int order, gfp_t gfp,
			     int migratetype)
{
	record_alloc(capture, RS_PAGE_ALLOC, page, 0, PAGE_SIZE << order);
}

static void probe_page_free(void *capture, struct page *page, unsigned int order)
{
	record_free(capture, RS_PAGE_FREE, page, 0);
}

/*
 * vmalloc() takes its pages in bulk, which has no tracepoint, but its range of addresses has one.
 * The collector tells from the innermost frames who called, and that this is no ioremap().
 */
static void probe_vmap_area(void *capture, unsigned long address, unsigned long size,
			    unsigned long alignment, unsigned long first, unsigned long last,
			    int failed)
{
	const struct rs_alloc fields = {
		.object = address,
		.bytes = min_t(u64, size - PAGE_SIZE, U32_MAX), /* less the guard page */
	};

	if (failed || is_bystander(capture))
		return;
	if (rs_stack_is_wanted(capture, RS_STACK_ALLOC) && rs_filter_has(capture, current))
		rs_stack_here(capture, RS_STACK_ALLOC);
	rs_record_with_callers(capture, RS_VMALLOC, &fields, RS_MAX_CALLERS);
}

static void probe_vmap_area_free(void *capture, unsigned long address, unsigned long lazy_pages,
				 unsigned long max_lazy_pages)
{
	record_free(capture, RS_VFREE, (void *)address, 0);
}

#include "../compat/alloc.h"
#include "../compat/slab.h"

RS_DEFINE_SLAB_PROBES(probe_older_kmalloc, probe_kmalloc)
RS_DEFINE_SLAB_PROBES(probe_older_cache_alloc, probe_sized_cache_alloc)

static struct rs_probe probes[] = {
	RS_PROBE(RS_KMALLOC, kmalloc, probe_kmalloc),
	RS_PROBE(RS_KFREE, kfree, probe_kfree),
	RS_PROBE(RS_CACHE_ALLOC, kmem_cache_alloc, probe_cache_alloc),
	RS_PROBE(RS_CACHE_FREE, kmem_cache_free, probe_cache_free),
	RS_PROBE(RS_PAGE_ALLOC, mm_page_alloc, probe_page_alloc),
	RS_PROBE(RS_PAGE_FREE, mm_page_free, probe_page_free),
	RS_PROBE(RS_VMALLOC, alloc_vmap_area, probe_vmap_area),
	RS_PROBE(RS_VFREE, free_vmap_area_noflush, probe_vmap_area_free),
	RS_OLDER_SLAB_PROBES(RS_KMALLOC, kmalloc, probe_older_kmalloc),
	RS_OLDER_SLAB_PROBES(RS_CACHE_ALLOC, kmem_cache_alloc, probe_older_cache_alloc),
	RS_OLDER_ALLOC_PROBES,
};

const struct rs_group rs_alloc_group = { .probes = probes, .count = ARRAY_SIZE(probes) };
