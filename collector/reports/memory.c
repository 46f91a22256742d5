// SPDX-License-Identifier: MIT
/* What is allocated and not yet freed, by call site; and the processes' memory. */
#include <stdlib.h>

#include "perfetto/field_numbers.h"
#include "reader/fields.h"
#include "reports/report.h"

/* A site's total is all that it has allocated. */
enum { OUTSTANDING_BYTES, OUTSTANDING_COUNT };

struct object {
	struct tally *site;
	uint64_t bytes;
};

struct footprint {
	uint64_t first;
	struct tally seen;
	uint64_t last;
	uint64_t killed_at;
};

struct memory {
	struct timeline *timeline;
	struct map sites;
	struct map objects;
};

static void release(struct memory *memory, uint64_t key)
{
	struct object *object = map_find(&memory->objects, key)->pointer;

	if (!object)
		return;
	object->site->sums[OUTSTANDING_BYTES] -= object->bytes;
	object->site->sums[OUTSTANDING_COUNT]--;
	free(object);
	map_remove(&memory->objects, key);
}

static void acquire(struct memory *memory, uint64_t key, uint64_t bytes, struct text caller,
		    const struct slice *slice)
{
	struct tally *site = tallies_get(&memory->sites, caller, slice->te.name.text);

	release(memory, key);
	*(struct object *)map_get(&memory->objects, key,
				  sizeof(struct object)) = (struct object){ site, bytes };
	tally_add(site, bytes, slice->start);
	site->sums[OUTSTANDING_BYTES] += bytes;
	site->sums[OUTSTANDING_COUNT]++;
}

/* @space tells pages from slab, and one process's addresses from another's. */
static uint64_t key_of(uint64_t space, int64_t object)
{
	return text_hash((struct text){ (const char *)&object, sizeof(object) }, space << 32);
}

/* Pages have no call site, but may have a stack. */
static struct text site_of(const struct slice *slice)
{
	static const char *const allocators[] = { "*alloc_pages*",    "*alloc_frozen_pages*",
						  "*folio_alloc*",    "*alloc_folio*",
						  "*get_free_pages*", NULL };
	const struct callstack *stack = track_event_find(&slice->te, STR_STACK)->stack;

	if (track_event_has(&slice->te, STR_CALL_SITE))
		return slice_text(slice, STR_CALL_SITE);
	for (size_t i = stack ? stack->count : 0; i--;)
		if (!matches_any(stack->frames[i]->name, allocators))
			return text_of(stack->frames[i]->name);
	return text_of(FRAME_UNKNOWN);
}

static void take_library_call(struct memory *memory, const struct slice *slice)
{
	const uint64_t space = (uint64_t)slice->thread->pid + 2,
		       first = (uint64_t)slice_number(slice, STR_ARG0);
	const uint64_t second = (uint64_t)slice_number(slice, STR_ARG1);
	const struct text name = slice->te.name.text;
	const int64_t result = slice_number(slice, STR_RET);
	const bool is_realloc = text_is(name, "realloc");

	if (text_is(name, "free") || (is_realloc && (result || !second)))
		release(memory, key_of(space, (int64_t)first));
	if (result && (is_realloc || text_is(name, "malloc") || text_is(name, "calloc")))
		acquire(memory, key_of(space, result),
			is_realloc		? second :
			text_is(name, "calloc") ? first * second :
						  first,
			slice_text(slice, STR_CALLER), slice);
}

static void take_slice(void *context, const struct slice *slice)
{
	const enum str_id name = slice->te.name.id;
	const uint64_t key = key_of(name == STR_PAGE_ALLOC || name == STR_PAGE_FREE,
				    slice_number(slice, STR_OBJECT));

	if (slice->kind == SLICE_ALLOC)
		acquire(context, key, (uint64_t)slice_number(slice, STR_BYTES), site_of(slice),
			slice);
	else if (slice->kind == SLICE_FREE)
		release(context, key);
	else if (slice->kind == SLICE_PROBE && slice->thread)
		take_library_call(context, slice);
}

static struct footprint *footprint_of(struct memory *memory, uint32_t tid)
{
	struct thread *thread = timeline_thread(memory->timeline, tid);

	if (thread->pid)
		thread = timeline_thread(memory->timeline, thread->pid);
	if (!thread->data)
		thread->data = xcalloc(1, sizeof(struct footprint));
	return thread->data;
}

static void take_item(void *memory, const struct item *item, const struct thread *owner)
{
	struct footprint *footprint;

	if (item->kind == ITEM_KERNEL && item->number == FTRACE_EVENT_MARK_VICTIM)
		footprint_of(memory, (uint32_t)fields_of(item->body).value[MARK_VICTIM_PID])
			->killed_at = item->time;
	if (item->kind != ITEM_MEMORY)
		return;
	footprint = footprint_of(memory, item->tid);
	footprint->last = fields_of(item->body).value[PROCESS_STATS_PROCESS_VM_RSS_KB];
	if (!footprint->seen.count)
		footprint->first = footprint->last;
	tally_add(&footprint->seen, footprint->last, item->time);
}

static void print_processes(struct report *report)
{
	static const struct column columns[] = {
		{ "pid", "pid", AS_ID },
		{ "process", "name", AS_TEXT },
		{ "first RSS KiB", "first_rss_kib", AS_COUNT },
		{ "peak KiB", "peak_rss_kib", AS_COUNT },
		{ "peak at s", "peak_ts", AS_TIME },
		{ "last KiB", "last_rss_kib", AS_COUNT },
		{ "OOM kill at s", "oom_kill_ts", AS_TIME },
	};
	const struct timeline *timeline = &report->timeline;
	struct table table = TABLE(columns);

	for (size_t i = 0; i < timeline->thread_count; i++) {
		const struct thread *process = timeline->threads[i];
		const struct footprint *footprint = process->data;

		if (footprint && scope_has_task(&timeline->scope, process->pid, process->tid))
			table_add(&table, N(process->tid), T(thread_name(process)),
				  N(footprint->first), N(footprint->seen.max),
				  N(footprint->seen.max_time), N(footprint->last),
				  N(footprint->killed_at));
	}
	table_rank(&table, "peak_rss_kib", SIZE_MAX);
	page_table(&report->page, "processes", NULL, &table);
}

int report_memory(struct report *report)
{
	static const struct column columns[] = {
		{ "outstanding bytes", "outstanding_bytes", AS_COUNT },
		{ "objects", "outstanding_count", AS_COUNT },
		{ "allocated bytes", "allocated_bytes", AS_COUNT },
		{ "calls", "count", AS_COUNT },
		{ "by", "allocator", AS_TEXT },
		{ "call site", "call_site", AS_TEXT },
	};
	struct memory memory = { .timeline = &report->timeline };
	struct table table = TABLE(columns);

	map_init(&memory.objects);
	report_observe(report, (struct observer){ .slice = take_slice,
						  .item = take_item,
						  .context = &memory });
	for_each_tally(&memory.sites, site)
		table_add(&table, N(site->sums[OUTSTANDING_BYTES]),
			  N(site->sums[OUTSTANDING_COUNT]), N(site->total), N(site->count),
			  T(site->detail), T(site->name));
	table_rank(&table, "outstanding_bytes", SIZE_MAX);
	page_table(&report->page, "sites", NULL, &table);
	print_processes(report);
	if (!memory.sites.count)
		page_line(
			&report->page,
			"For call sites, record with -e +alloc, or with probes on malloc and free.");
	map_destroy_and_free(&memory.objects);
	tallies_destroy(&memory.sites);
	return 0;
}
