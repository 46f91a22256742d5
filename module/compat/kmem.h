/* SPDX-License-Identifier: GPL-2.0-only */
/* Older prototypes of the probes in events/kmem.c. See also slab.h. */

/* Before 6.2. */
static void probe_rss_counted(void *data, struct mm_struct *mm, int member, long count)
{
	probe_rss(data, mm, member);
}

/* Before 7.1. */
static void probe_reclaim_begin_global(void *data, int order, gfp_t gfp)
{
	probe_reclaim_begin(data, gfp, order, NULL);
}

static void probe_reclaim_end_global(void *data, unsigned long pages)
{
	probe_reclaim_end(data, pages, NULL);
}

/* Before 6.9, and its backports. */
static void probe_victim_tid(void *data, int tid)
{
	rs_record(RS_OOM_KILL, &(struct rs_victim){ .tid = tid });
}

#define RS_OLDER_KMEM_PROBES                                                                      \
	RS_PROBE(RS_RSS, rss_stat, probe_rss_counted),                                            \
		RS_PROBE(RS_RECLAIM_BEGIN, mm_vmscan_direct_reclaim_begin,                        \
			 probe_reclaim_begin_global),                                             \
		RS_PROBE(RS_RECLAIM_END, mm_vmscan_direct_reclaim_end, probe_reclaim_end_global), \
		RS_PROBE(RS_OOM_KILL, mark_victim, probe_victim_tid)
