// SPDX-License-Identifier: GPL-2.0-only
/*
 * The group "kmem": a summary of the use of memory.
 *
 * The allocators' tracepoints fire too often to record each time. So the probes keep
 * running sums, and write a record only when a figure has moved by a step.
 */
#include <linux/hash.h>
#include <linux/mm.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/vmstat.h>

#include "../memory.h"
#include "../probes.h"
#include "../tasks.h"
#include "kmem.h"

#define SUM_STEP SZ_256K
#define RSS_STEP_KIB 128
#define RSS_SLOT_BITS 7

#define KIB(pages) ((u64)(pages) << (PAGE_SHIFT - 10))

struct rs_turnover {
	u64 sums[RS_SUMS];
	u64 due[RS_SUMS]; /* the sums at which the next record is due */
};

/*
 * A cache of what was last recorded for each address space. All CPUs share it without a
 * lock, since a collision or a race only makes a record come a step early or late.
 */
struct rs_rss_cache {
	struct rs_rss last[1 << RSS_SLOT_BITS];
};

static int prepare(struct rs_capture *capture)
{
	unsigned int cpu, sum;

	capture->turnover = rs_pool_alloc_percpu(&capture->pool, struct rs_turnover);
	capture->rss = rs_pool_alloc(&capture->pool, sizeof(*capture->rss));
	if (!capture->turnover || !capture->rss)
		return -ENOMEM;
	for_each_possible_cpu(cpu)
		for (sum = 0; sum < RS_SUMS; sum++)
			per_cpu_ptr(capture->turnover, cpu)->due[sum] = SUM_STEP;
	return 0;
}

/*
 * Records this CPU's sums, and the kernel's own counters as the levels. Levels worked out
 * from the sums would drift: some allocations and many frees have no tracepoint, and that
 * of kfree() gives no size.
 */
static noinline void record_memory(void *data)
{
	struct rs_capture *capture = data;
	struct rs_memory *fields;
	struct rs_slot slot;

	if (!rs_reserve(capture, &slot, RS_MEMORY))
		return;
	fields = slot.fields;
	memcpy(fields->sum, raw_cpu_ptr(capture->turnover)->sums, sizeof(fields->sum));
	fields->level[RS_LEVEL_FREE] = KIB(global_zone_page_state(NR_FREE_PAGES));
	fields->level[RS_LEVEL_FILE] = KIB(global_node_page_state(NR_FILE_PAGES));
	fields->level[RS_LEVEL_ANON] = KIB(global_node_page_state(NR_ANON_MAPPED));
	fields->level[RS_LEVEL_SLAB] = KIB(global_node_page_state_pages(NR_SLAB_RECLAIMABLE_B) +
					   global_node_page_state_pages(NR_SLAB_UNRECLAIMABLE_B));
	rs_commit(&slot);
}

static void sample_memory(struct rs_capture *capture)
{
	if (rs_capture_has(capture, RS_MEMORY))
		on_each_cpu(record_memory, capture, true);
}

/*
 * Records the totals, and sets when the next record is due. The kernel's counters include
 * an allocation only after its tracepoint. So after one of @bytes as large as a step, the
 * next record is due at once.
 */
static noinline void record_step(struct rs_capture *capture, size_t bytes)
{
	struct rs_turnover __percpu *const turnover = capture->turnover;
	const u64 step = bytes < SUM_STEP ? SUM_STEP : 0;
	unsigned int sum;

	for (sum = 0; sum < RS_SUMS; sum++)
		this_cpu_write(turnover->due[sum], this_cpu_read(turnover->sums[sum]) + step);
	record_memory(capture);
}

static __always_inline void add(struct rs_capture *capture, enum rs_sum sum, size_t bytes)
{
	struct rs_turnover __percpu *const own = capture->turnover;

	if (unlikely(this_cpu_add_return(own->sums[sum], bytes) >= this_cpu_read(own->due[sum])))
		record_step(capture, bytes);
}

static void probe_page_alloc(void *capture, struct page *page, unsigned int order, gfp_t gfp,
			     int migratetype)
{
	if (page)
		add(capture, RS_SUM_PAGES_ALLOCATED, PAGE_SIZE << order);
}

static void probe_page_free(void *capture, struct page *page, unsigned int order)
{
	add(capture, RS_SUM_PAGES_FREED, PAGE_SIZE << order);
}

static void probe_kmalloc(void *capture, unsigned long site, const void *object, size_t asked,
			  size_t bytes, gfp_t gfp, int node)
{
	if (object)
		add(capture, RS_SUM_SLAB_ALLOCATED, bytes);
}

static void probe_cache_alloc(void *capture, unsigned long site, const void *object,
			      struct kmem_cache *cache, gfp_t gfp, int node)
{
	if (object)
		add(capture, RS_SUM_SLAB_ALLOCATED, kmem_cache_size(cache));
}

static struct rs_rss *last_rss_of(struct rs_capture *capture, struct mm_struct *mm)
{
	return &capture->rss->last[hash_ptr(mm, RSS_SLOT_BITS)];
}

static noinline void record_rss(struct rs_capture *capture, struct mm_struct *mm)
{
	struct rs_rss *last = last_rss_of(capture, mm), *fields;
	struct rs_slot slot;
	s32 growth;

	if (!rs_reserve(capture, &slot, RS_RSS))
		return;
	fields = slot.fields;
	rs_describe_rss(fields, mm);
	growth = fields->kib[RS_RSS_ANON] - data_race(last->kib[RS_RSS_ANON]);
	data_race(*last = *fields);
	rs_commit(&slot);
	/*
	 * A huge page counts as anonymous memory only once it is mapped. Record the levels here,
	 * since the next allocation may be a long way off.
	 */
	if (growth >= SUM_STEP / SZ_1K && rs_capture_has(capture, RS_MEMORY))
		record_memory(capture);
}

void rs_record_initial_rss(struct rs_capture *capture, struct mm_struct *mm)
{
	if (rs_capture_has(capture, RS_RSS))
		record_rss(capture, mm);
}

/* Returns whether counter @member of @mm is a step away from its last record, or has none. */
static bool rss_has_moved(struct rs_capture *capture, struct mm_struct *mm, int member)
{
	static const u8 kinds[NR_MM_COUNTERS] = {
		[MM_FILEPAGES] = RS_RSS_FILE,
		[MM_ANONPAGES] = RS_RSS_ANON,
		[MM_SHMEMPAGES] = RS_RSS_SHMEM,
		[MM_SWAPENTS] = RS_RSS_SWAP,
	};
	const struct rs_rss *last = last_rss_of(capture, mm);
	s32 step;

	if (data_race(last->mm) != (unsigned long)mm)
		return true;
	if (!atomic_read(&mm->mm_users))
		return !data_race(last->is_gone);
	if (data_race(last->is_gone))
		return true;
	step = KIB(get_mm_counter(mm, member)) - data_race(last->kib[kinds[member]]);
	return step <= -RSS_STEP_KIB || step >= RSS_STEP_KIB;
}

static void probe_rss(void *capture, struct mm_struct *mm, int member)
{
	if (rss_has_moved(capture, mm, member))
		record_rss(capture, mm);
}

static void probe_reclaim_begin(void *capture, gfp_t gfp, int order, struct mem_cgroup *memcg)
{
	rs_record(capture, RS_RECLAIM_BEGIN,
		  &(struct rs_reclaim_begin){ .order = order, .gfp = (__force u32)gfp });
}

static void probe_reclaim_end(void *capture, unsigned long pages, struct mem_cgroup *memcg)
{
	rs_record(capture, RS_RECLAIM_END, &(struct rs_reclaim_end){ .pages = pages });
}

static void probe_victim(void *capture, struct task_struct *task, uid_t uid)
{
	rs_record_about(capture, RS_OOM_KILL, &(struct rs_victim){ .tid = task->pid }, task);
}

#include "../compat/kmem.h"
#include "../compat/slab.h"

RS_DEFINE_SLAB_PROBES(probe_older_slab, probe_kmalloc)

static struct rs_probe probes[] = {
	RS_PROBE(RS_MEMORY, mm_page_alloc, probe_page_alloc),
	RS_PROBE(RS_MEMORY, mm_page_free, probe_page_free),
	RS_PROBE(RS_MEMORY, kmalloc, probe_kmalloc),
	RS_PROBE(RS_MEMORY, kmem_cache_alloc, probe_cache_alloc),
	RS_PROBE(RS_RSS, rss_stat, probe_rss),
	RS_PROBE(RS_RECLAIM_BEGIN, mm_vmscan_direct_reclaim_begin, probe_reclaim_begin),
	RS_PROBE(RS_RECLAIM_END, mm_vmscan_direct_reclaim_end, probe_reclaim_end),
	RS_PROBE(RS_OOM_KILL, mark_victim, probe_victim),
	RS_OLDER_SLAB_PROBES(RS_MEMORY, kmalloc, probe_older_slab),
	RS_OLDER_SLAB_PROBES(RS_MEMORY, kmem_cache_alloc, probe_older_slab),
	RS_OLDER_KMEM_PROBES,
};

const struct rs_group rs_kmem_group = {
	.probes = probes,
	.count = ARRAY_SIZE(probes),
	.prepare = prepare,
	.sample = sample_memory,
};
