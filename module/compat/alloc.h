/* SPDX-License-Identifier: GPL-2.0-only */
/* Older prototypes of the probes in events/alloc.c. See also slab.h. */

/* Before 6.1, kmem_cache_alloc gave the object's size and not its cache. */
static void probe_sized_cache_alloc(void *capture, unsigned long site, const void *object,
				    size_t asked, size_t bytes, gfp_t gfp, int node)
{
	record_alloc(capture, RS_CACHE_ALLOC, object, site, asked);
}

/* Before 5.12. */
static void probe_cache_free_bare(void *capture, unsigned long site, const void *object)
{
	probe_cache_free(capture, site, object, NULL);
}

/* Before 6.1. */
static void probe_cache_free_named(void *capture, unsigned long site, const void *object,
				   const char *name)
{
	probe_cache_free(capture, site, object, NULL);
}

#define RS_OLDER_ALLOC_PROBES                                            \
	RS_PROBE(RS_CACHE_FREE, kmem_cache_free, probe_cache_free_bare), \
		RS_PROBE(RS_CACHE_FREE, kmem_cache_free, probe_cache_free_named)
