/* SPDX-License-Identifier: GPL-2.0-only */
/* Older prototypes of the probes in events/kmem.c. See also slab.h. */

/* Before 6.2. */
static void probe_rss_counted(void *capture, struct mm_struct *mm, int member, long count)
{
	probe_rss(capture, mm, member);
}

/* Before 7.1. */
static void probe_reclaim_begin_global(void *capture, int order, gfp_t gfp)
{
	probe_reclaim_begin(capture, gfp, order, NULL);
}

static void probe_reclaim_end_global(void *capture, unsigned long pages)
{
	probe_reclaim_end(capture, pages, NULL);
}

/* Before 6.9, and its backports. */
static void probe_victim_tid(void *capture, int tid)
{
	rs_record(capture, RS_OOM_KILL, &(struct rs_victim){ .tid = tid });
}

#define RS_OLDER_KMEM_PROBES                                                                      \
	RS_PROBE(RS_RSS, rss_stat, probe_rss_counted),                                            \
		RS_PROBE(RS_RECLAIM_BEGIN, mm_vmscan_direct_reclaim_begin,                        \
			 probe_reclaim_begin_global),                                             \
		RS_PROBE(RS_RECLAIM_END, mm_vmscan_direct_reclaim_end, probe_reclaim_end_global), \
		RS_PROBE(RS_OOM_KILL, mark_victim, probe_victim_tid)
