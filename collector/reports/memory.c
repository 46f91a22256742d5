// SPDX-License-Identifier: MIT
/* Reports what was allocated and not freed, by call site; and each process's RSS. */
#include "reader/fields.h"
#include "reports/heap.h"
#include "reports/kinds.h"
#include "trace.numbers.h"

/* A site's ->total and ->count cover all that it has allocated. Its sums are what is still live. */
enum { SUM_OUTSTANDING_BYTES, SUM_OUTSTANDING_COUNT };

/* This is in the ->data of a process's first thread. Sizes are in KiB. */
struct process_memory {
	uint64_t first_rss;
	uint64_t last_rss;
	struct stats rss;
	uint64_t oom_kill_time; /* 0 if it was not killed */
};

struct memory {
	struct timeline *timeline;
	bool shows_lines;
	struct aggregation sites; /* by call site and allocator */
	struct heap heap;
};

static void *site_of(void *context, const struct slice *slice, uint64_t bytes)
{
	struct memory *memory = context;
	struct frame_label label;
	struct stats *site = aggregation_get(&memory->sites,
					     allocation_site(slice, memory->shows_lines, &label),
					     slice->te.name.text);

	stats_add(site, bytes, slice->start);
	return site;
}

static void count_held(void *context, const struct held *held)
{
	struct stats *site = held->site;

	site->sums[SUM_OUTSTANDING_BYTES] += held->bytes;
	site->sums[SUM_OUTSTANDING_COUNT]++;
}

static void take_slice(void *context, const struct slice *slice, bool is_in_scope)
{
	struct memory *memory = context;

	heap_take_slice(&memory->heap, slice, is_in_scope);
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

static void take_item(void *context, const struct item *item, const struct thread *owner)
{
	struct memory *memory = context;
	struct process_memory *process;

	heap_take_item(&memory->heap, item);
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

		if (process && timeline_has_thread(timeline, leader))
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
	struct memory memory = {
		.timeline = timeline,
		.shows_lines = options->shows_lines,
		.heap = { .site_of = site_of, .context = &memory },
	};
	const struct observer observer = {
		.any_slice = take_slice,
		.item = take_item,
		.context = &memory,
	};

	heap_init(&memory.heap);
	timeline_run(timeline, &observer);
	heap_for_each(&memory.heap, count_held);
	heap_destroy(&memory.heap);

	add_sites_table(report, &memory.sites);
	add_processes_table(report, timeline);
	if (rs_events_has(events, RS_KMALLOC) && !rs_events_has(events, RS_VMALLOC))
		report_add_sentence(
			report,
			"vmalloc was not recorded, and before Linux 6.2 cannot be. /proc/vmallocinfo has its callers.");
	if (!memory.sites.count)
		report_add_sentence(report,
				    "For call sites, record with -e +alloc, or with --leaks.");
	aggregation_destroy(&memory.sites);
	return 0;
}
