/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Older prototypes of the slab probes, for events/alloc.c and events/kmem.c alike.
 *
 * Before 6.1, kmalloc and kmem_cache_alloc each had a second tracepoint, *_node, and all
 * four passed the sizes that kmalloc passes in newer kernels. Each row passes the real
 * probe as the data of one of these adapters.
 */

static void probe_slab_node(void *real, unsigned long site, const void *object, size_t asked,
			    size_t bytes, gfp_t gfp, int node)
{
	typeof(&probe_kmalloc) probe = real;

	probe(NULL, site, object, asked, bytes, gfp, node);
}

static void probe_slab(void *real, unsigned long site, const void *object, size_t asked,
		       size_t bytes, gfp_t gfp)
{
	probe_slab_node(real, site, object, asked, bytes, gfp, NUMA_NO_NODE);
}

/* 6.0 alone passed the cache as well. */
static void probe_slab_cache_node(void *real, unsigned long site, const void *object,
				  struct kmem_cache *cache, size_t asked, size_t bytes, gfp_t gfp,
				  int node)
{
	probe_slab_node(real, site, object, asked, bytes, gfp, node);
}

static void probe_slab_cache(void *real, unsigned long site, const void *object,
			     struct kmem_cache *cache, size_t asked, size_t bytes, gfp_t gfp)
{
	probe_slab(real, site, object, asked, bytes, gfp);
}

#define RS_OLDER_SLAB_PAIR(event, name, real)                             \
	RS_PROBE_WITH(event, name, probe_slab, real),                     \
		RS_PROBE_WITH(event, name, probe_slab_cache, real),       \
		RS_PROBE_WITH(event, name##_node, probe_slab_node, real), \
		RS_PROBE_WITH(event, name##_node, probe_slab_cache_node, real)

#define RS_OLDER_SLAB_PROBES(kmalloc_event, cache_event, sized_cache_probe) \
	RS_OLDER_SLAB_PAIR(kmalloc_event, kmalloc, probe_kmalloc),          \
		RS_OLDER_SLAB_PAIR(cache_event, kmem_cache_alloc, sized_cache_probe)
