/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Older prototypes of the slab probes, for events/alloc.c and events/kmem.c alike.
 *
 * Before 6.1, kmalloc and kmem_cache_alloc each had a second tracepoint, *_node, and all
 * four passed the sizes that kmalloc passes in newer kernels.
 */

/* Defines NAME and three like it, one for each prototype, which call @probe. 6.0 passed the cache. */
#define RS_DEFINE_SLAB_PROBES(name, probe)                                                        \
	static void name(void *capture, unsigned long site, const void *object, size_t asked,     \
			 size_t bytes, gfp_t gfp)                                                 \
	{                                                                                         \
		probe(capture, site, object, asked, bytes, gfp, NUMA_NO_NODE);                    \
	}                                                                                         \
	static void name##_node(void *capture, unsigned long site, const void *object,            \
				size_t asked, size_t bytes, gfp_t gfp, int node)                  \
	{                                                                                         \
		probe(capture, site, object, asked, bytes, gfp, node);                            \
	}                                                                                         \
	static void name##_cache(void *capture, unsigned long site, const void *object,           \
				 struct kmem_cache *cache, size_t asked, size_t bytes, gfp_t gfp) \
	{                                                                                         \
		probe(capture, site, object, asked, bytes, gfp, NUMA_NO_NODE);                    \
	}                                                                                         \
	static void name##_cache_node(void *capture, unsigned long site, const void *object,      \
				      struct kmem_cache *cache, size_t asked, size_t bytes,       \
				      gfp_t gfp, int node)                                        \
	{                                                                                         \
		probe(capture, site, object, asked, bytes, gfp, node);                            \
	}

/* The rows for those probes, on the tracepoint @tracepoint and its twin. */
#define RS_OLDER_SLAB_PROBES(event, tracepoint, name)                                 \
	RS_PROBE(event, tracepoint, name), RS_PROBE(event, tracepoint, name##_cache), \
		RS_PROBE(event, tracepoint##_node, name##_node),                      \
		RS_PROBE(event, tracepoint##_node, name##_cache_node)
