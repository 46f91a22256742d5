// SPDX-License-Identifier: MIT
/* Reports the memory that is still held at the end, by the callstack that allocated it. */
#include "reports/callers.h"
#include "reports/heap.h"
#include "reports/profile.h"

/* A row's ->total, ->count and ->max are the bytes held, the objects and the greatest age. */
enum { SUM_NEWEST_AGE, SUM_ALLOCATED };

struct leaks {
	struct timeline *timeline;
	const struct report_options *options;
	uint64_t end; /* to which ages count */
	struct heap heap;
	struct profile profile; /* Each entry's ->data is its row, or NULL if it is left out. */
	struct aggregation rows; /* by the stack's text, and the allocator */
	uint64_t allocations;
};

/* Returns whether the slab allocator or vmalloc took these pages. Their users are counted instead. */
static bool feeds_other_allocator(const struct leaks *leaks, const struct callstack *stack)
{
	static const char *const slab[] = { "*allocate_slab*",
					    "new_slab*",
					    "_*slab_alloc*",
					    "cache_grow_begin*",
					    "*kmalloc_large*",
					    "kmalloc_order*",
					    NULL };
	static const char *const vmalloc[] = { "__vmalloc*", NULL };
	const struct rs_event_set *events = &timeline_metadata(leaks->timeline)->info.events;

	for (size_t i = 0; i < stack->count; i++) {
		const char *name = stack->frames[i]->name;

		if ((rs_events_has(events, RS_KMALLOC) && matches_any(name, slab)) ||
		    (rs_events_has(events, RS_VMALLOC) && matches_any(name, vmalloc)))
			return true;
	}
	return false;
}

/* An allocation that lacks a stack gets one of its caller and the allocator. */
static const struct callstack *stack_of(struct leaks *leaks, const struct slice *slice)
{
	struct callstacks *store = &leaks->timeline->reader.unpacker.stacks.store;
	const struct callstack *stack = slice_callstack(slice, STR_STACK);
	struct frame *frames[3];
	struct frame_label label;
	struct image *image;

	if (stack)
		return stack;
	frames[0] = callstacks_plain_frame(store, NO_IMAGE, FRAME_CUT);
	image = frames[0]->image;
	frames[1] = callstacks_frame(store, image, 0, allocation_site(slice, false, &label));
	frames[2] = callstacks_frame(store, image, 0, slice->te.name.text);
	return callstacks_stack(store, frames, ARRAY_SIZE(frames));
}

static struct stats *row_for(struct leaks *leaks, const struct weighted_stack *entry,
			     const struct slice *slice)
{
	const bool is_pages = slice->te.name.id == STR_PAGE_ALLOC;
	const struct callstack *stack = entry->stack;
	char text[MAX_KEY_SIZE];

	if (!profile_wants(leaks->options, entry) ||
	    (is_pages && feeds_other_allocator(leaks, stack)))
		return NULL;
	frames_describe(stack->frames, MAX(frames_before_allocator(stack, is_pages), 1),
			leaks->options->shows_lines, text, sizeof(text));
	return aggregation_get(&leaks->rows, text_of(text), slice->te.name.text);
}

static void *site_of(void *context, const struct slice *slice, uint64_t bytes)
{
	struct leaks *leaks = context;
	const size_t known = leaks->profile.stacks.count;
	struct weighted_stack *entry = profile_entry(
		&leaks->profile, text_of(thread_name(slice->thread)), stack_of(leaks, slice));
	struct stats *row;

	leaks->allocations++;
	if (leaks->profile.stacks.count != known)
		entry->data = row_for(leaks, entry, slice);
	row = entry->data;
	if (!row)
		return NULL;
	row->sums[SUM_ALLOCATED] += bytes;
	return entry;
}

static void count_held(void *context, const struct held *held)
{
	const struct leaks *leaks = context;
	const uint64_t age = leaks->end - MIN(held->time, leaks->end);
	struct weighted_stack *entry = held->site;
	struct stats *row = entry->data;

	entry->weight += held->bytes;
	if (!row->count || age < row->sums[SUM_NEWEST_AGE])
		row->sums[SUM_NEWEST_AGE] = age;
	row->max = MAX(row->max, age);
	row->total += held->bytes;
	row->count++;
}

static void take_slice(void *context, const struct slice *slice, bool is_in_scope)
{
	struct leaks *leaks = context;

	heap_take_slice(&leaks->heap, slice, is_in_scope);
}

static void take_item(void *context, const struct item *item, const struct thread *owner)
{
	struct leaks *leaks = context;

	heap_take_item(&leaks->heap, item);
}

static void add_table(struct report *report, struct aggregation *rows)
{
	static const struct column columns[] = {
		{ "held bytes", "held_bytes", AS_COUNT },
		{ "objects", "objects", AS_COUNT },
		{ "oldest ms", "oldest_ns", AS_MS },
		{ "newest ms", "newest_ns", AS_MS },
		{ NULL, "allocated_bytes", AS_COUNT },
		{ "by", "allocator", AS_TEXT },
		{ "stack", "stack", AS_TEXT },
	};
	struct table table = TABLE(columns);

	aggregation_sort(rows);
	for (size_t i = 0; i < rows->count; i++) {
		const struct stats *row = rows->stats[i];

		if (row->count)
			table_add(&table, NUMBER(row->total), NUMBER(row->count), NUMBER(row->max),
				  NUMBER(row->sums[SUM_NEWEST_AGE]),
				  NUMBER(row->sums[SUM_ALLOCATED]), TEXT(row->detail),
				  TEXT(row->name));
	}
	report_add_table(report, "leaks", &table, NULL);
	if (!table.row_count)
		report_add_sentence(report, "All that was allocated was freed.");
}

static void warn_of_doubts(const struct leaks *leaks)
{
	const struct trace_metadata *metadata = timeline_metadata(leaks->timeline);

	if (trace_metadata_has_loss(metadata))
		pr_warn("memory that was freed in a gap seems to be held. Record with a larger --buffer, or with --unwind fp.");
	if (leaks->heap.unfollowed)
		pr_warn("%s allocations are left out, since their results were not seen.",
			format_count(leaks->heap.unfollowed).text);
}

int report_leaks(struct report *report, struct timeline *timeline,
		 const struct report_options *options)
{
	struct leaks leaks = {
		.timeline = timeline,
		.options = options,
		.end = MIN(timeline->scope.to, timeline_metadata(timeline)->end),
		.heap = { .site_of = site_of, .context = &leaks },
	};
	const struct observer observer = { .any_slice = take_slice,
					   .item = take_item,
					   .context = &leaks };
	int result = 0;

	heap_init(&leaks.heap);
	profile_init(&leaks.profile);
	timeline_run(timeline, &observer);
	heap_for_each(&leaks.heap, count_held);
	if (leaks.allocations) {
		warn_of_doubts(&leaks);
		add_table(report, &leaks.rows);
		report_add_profile(report, &leaks.profile, options, "Still held", "bytes");
	} else {
		result = fail(
			"%s has no allocation in this part.\n"
			"Record with --leaks for a program, or with --stacks alloc for the kernel.",
			options->path);
	}
	aggregation_destroy(&leaks.rows);
	profile_destroy(&leaks.profile);
	heap_destroy(&leaks.heap);
	return result;
}
