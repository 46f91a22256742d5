// SPDX-License-Identifier: MIT
/* Reports what was allocated and not freed, by call site; and each process's RSS. */
#include <stdlib.h>

#include "reader/fields.h"
#include "reports/kinds.h"
#include "trace.numbers.h"

/* A site's ->total and ->count cover all that it has allocated. Its sums are what is still live. */
enum { SUM_OUTSTANDING_BYTES, SUM_OUTSTANDING_COUNT };

/* An object's id is unique only within its space. Each process's heap is SPACE_USER + pid. */
enum { SPACE_SLAB, SPACE_PAGES, SPACE_VMALLOC, SPACE_USER };

/* An allocation that has not been freed. */
struct object {
	struct stats *site;
	uint64_t bytes;
};

/* This is in the ->data of a process's first thread. Sizes are in KiB. */
struct process_memory {
	uint64_t first_rss;
	uint64_t last_rss;
	struct stats rss;
	uint64_t oom_kill_time; /* 0 if it was not killed */
};

struct memory {
	struct timeline *timeline;
	struct aggregation sites; /* by call site and allocator */
	struct map objects; /* struct object, by object_key() */
};

static uint64_t object_key(uint64_t space, int64_t id)
{
	return text_hash((struct text){ (const char *)&id, sizeof(id) }, space << 32);
}

/* An object that was allocated before the trace or the scope began is ignored. */
static void track_free(struct memory *memory, uint64_t key)
{
	struct object *object = map_find(&memory->objects, key)->pointer;

	if (!object)
		return;
	object->site->sums[SUM_OUTSTANDING_BYTES] -= object->bytes;
	object->site->sums[SUM_OUTSTANDING_COUNT]--;
	free(object);
	map_remove(&memory->objects, key);
}

/* Counts an allocation by @caller. The name of @slice is the allocator's. */
static void track_alloc(struct memory *memory, uint64_t key, uint64_t bytes, struct text caller,
			const struct slice *slice)
{
	struct stats *site = aggregation_get(&memory->sites, caller, slice->te.name.text);
	struct object *object;

	/* If the address is still in use, then the trace has missed its free. */
	track_free(memory, key);
	object = map_get(&memory->objects, key, sizeof(*object));
	object->site = site;
	object->bytes = bytes;
	stats_add(site, bytes, slice->start);
	site->sums[SUM_OUTSTANDING_BYTES] += bytes;
	site->sums[SUM_OUTSTANDING_COUNT]++;
}

/* Returns the function that made a kernel allocation. For pages, only a stack can tell. */
static struct text call_site_of(const struct slice *slice)
{
	static const char *const page_allocators[] = { "*alloc_pages*",	   "*alloc_frozen_pages*",
						       "*folio_alloc*",	   "*alloc_folio*",
						       "*get_free_pages*", NULL };
	const struct callstack *stack = slice_callstack(slice, STR_STACK);

	if (track_event_has(&slice->te, STR_CALL_SITE))
		return slice_text(slice, STR_CALL_SITE);
	if (!stack)
		return text_of(FRAME_UNKNOWN);
	for (size_t i = stack->count; i > 0; i--)
		if (!matches_any(stack->frames[i - 1]->name, page_allocators))
			return text_of(stack->frames[i - 1]->name);
	return text_of(FRAME_UNKNOWN);
}

static uint64_t kernel_object_key(const struct slice *slice)
{
	const int64_t id = slice_number(slice, STR_OBJECT);

	if (slice->te.name.id == STR_PAGE_ALLOC || slice->te.name.id == STR_PAGE_FREE)
		return object_key(SPACE_PAGES, id);
	if (slice->te.name.id == STR_VMALLOC || slice->te.name.id == STR_VFREE)
		return object_key(SPACE_VMALLOC, id);
	return object_key(SPACE_SLAB, id);
}

/* Takes a probed call, if it is of malloc(), calloc(), realloc() or free(). */
static void take_libc_call(struct memory *memory, const struct slice *call)
{
	const uint64_t space = SPACE_USER + (uint64_t)call->thread->pid;
	const int64_t arg0 = slice_number(call, STR_ARG0), arg1 = slice_number(call, STR_ARG1);
	const int64_t result = slice_number(call, STR_RET);
	const struct text name = call->te.name.text;
	uint64_t bytes;

	if (text_is(name, "malloc")) {
		bytes = (uint64_t)arg0;
	} else if (text_is(name, "calloc")) {
		bytes = (uint64_t)arg0 * (uint64_t)arg1;
	} else if (text_is(name, "realloc")) {
		bytes = (uint64_t)arg1;
		/* A realloc() that fails keeps the old block, but one to size 0 frees it. */
		if (result || !bytes)
			track_free(memory, object_key(space, arg0));
	} else {
		if (text_is(name, "free"))
			track_free(memory, object_key(space, arg0));
		return;
	}
	if (result)
		track_alloc(memory, object_key(space, result), bytes, slice_text(call, STR_CALLER),
			    call);
}

static void take_slice(void *memory, const struct slice *slice)
{
	if (slice->kind == SLICE_ALLOC)
		track_alloc(memory, kernel_object_key(slice),
			    (uint64_t)slice_number(slice, STR_BYTES), call_site_of(slice), slice);
	else if (slice->kind == SLICE_FREE)
		track_free(memory, kernel_object_key(slice));
	else if (slice->kind == SLICE_PROBE && slice->thread)
		take_libc_call(memory, slice);
}

/* Returns the figures of the process that the thread @tid is in. */
static struct process_memory *process_of(struct memory *memory, uint32_t tid)
{
	struct thread *thread = timeline_thread(memory->timeline, tid);

	if (thread->pid)
		thread = timeline_thread(memory->timeline, thread->pid);
	if (!thread->data)
		thread->data = xcalloc(1, sizeof(struct process_memory));
	return thread->data;
}

static void take_item(void *memory, const struct item *item, const struct thread *owner)
{
	struct process_memory *process;

	if (item_is_ftrace(item, FTRACE_EVENT_MARK_VICTIM)) {
		process = process_of(memory,
				     (uint32_t)fields_of(item->body).value[MARK_VICTIM_PID]);
		process->oom_kill_time = item->time;
	} else if (item->kind == ITEM_MEMORY) {
		process = process_of(memory, item->tid);
		process->last_rss = fields_of(item->body).value[PROCESS_STATS_PROCESS_VM_RSS_KB];
		if (!process->rss.count)
			process->first_rss = process->last_rss;
		stats_add(&process->rss, process->last_rss, item->time);
	}
}

static void add_sites_table(struct report *report, const struct aggregation *sites)
{
	static const struct column columns[] = {
		{ "outstanding bytes", "outstanding_bytes", AS_COUNT },
		{ "objects", "outstanding_count", AS_COUNT },
		{ "allocated bytes", "allocated_bytes", AS_COUNT },
		{ "calls", "count", AS_COUNT },
		{ "by", "allocator", AS_TEXT },
		{ "call site", "call_site", AS_TEXT },
	};
	struct table table = TABLE(columns);

	for (size_t i = 0; i < sites->count; i++) {
		const struct stats *site = sites->stats[i];

		table_add(&table, NUMBER(site->sums[SUM_OUTSTANDING_BYTES]),
			  NUMBER(site->sums[SUM_OUTSTANDING_COUNT]), NUMBER(site->total),
			  NUMBER(site->count), TEXT(site->detail), TEXT(site->name));
	}
	report_add_table(report, "sites", &table, "outstanding_bytes");
}

static void add_processes_table(struct report *report, const struct timeline *timeline)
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
	struct table table = TABLE(columns);

	for (size_t i = 0; i < timeline->thread_count; i++) {
		const struct thread *leader = timeline->threads[i];
		const struct process_memory *process = leader->data;

		if (process && scope_has_task(&timeline->scope, leader->pid, leader->tid))
			table_add(&table, NUMBER(leader->tid), TEXT(thread_name(leader)),
				  NUMBER(process->first_rss), NUMBER(process->rss.max),
				  NUMBER(process->rss.max_time), NUMBER(process->last_rss),
				  NUMBER(process->oom_kill_time));
	}
	report_add_table(report, "processes", &table, "peak_rss_kib");
}

int report_memory(struct report *report, struct timeline *timeline,
		  const struct report_options *options)
{
	const struct rs_event_set *events = &timeline_metadata(timeline)->info.events;
	struct memory memory = { .timeline = timeline };
	const struct observer observer = {
		.slice = take_slice,
		.item = take_item,
		.context = &memory,
	};

	map_init(&memory.objects);
	timeline_run(timeline, &observer);
	map_destroy_and_free(&memory.objects);

	add_sites_table(report, &memory.sites);
	add_processes_table(report, timeline);
	if (rs_events_has(events, RS_KMALLOC) && !rs_events_has(events, RS_VMALLOC))
		report_add_sentence(
			report,
			"vmalloc was not recorded, and before Linux 6.2 cannot be. /proc/vmallocinfo has its callers.");
	if (!memory.sites.count)
		report_add_sentence(
			report,
			"For call sites, record with -e +alloc, or with probes on malloc and free.");
	aggregation_destroy(&memory.sites);
	return 0;
}
