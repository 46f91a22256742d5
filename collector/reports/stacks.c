// SPDX-License-Identifier: MIT
/* Gathers the stacks of one kind, reshapes them as asked, and shows their tree. */
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>

#include "reports/call_tree.h"
#include "reports/report.h"

static const struct {
	const char *title;
	const char *unit;
	enum slice_kind slice;
} kinds[RS_STACK_KINDS] = {
	[RS_STACK_CPU] = { "On a CPU", "samples", SLICE_KINDS },
	[RS_STACK_OFFCPU] = { "Blocked", "ns", SLICE_WAIT },
	[RS_STACK_WAKER] = { "Wakers, by the waits that they ended", "ns", SLICE_WAIT },
	[RS_STACK_ALLOC] = { "Allocated by the kernel", "bytes", SLICE_ALLOC },
	[RS_STACK_LOCK] = { "Waiting for kernel locks", "ns", SLICE_LOCK },
	[RS_STACK_PROBE] = { "Probed calls", "calls", SLICE_PROBE },
};

struct heap_of_stacks {
	struct report *report;
	/* By thread, and by the bytes of a pointer to the stack. */
	struct map weights;
};

static void add(struct heap_of_stacks *heap, struct text thread, const struct callstack *stack,
		uint64_t weight)
{
	if (stack && weight)
		tallies_get(&heap->weights, thread,
			    (struct text){ (const char *)&stack, sizeof(void *) })
			->total += weight;
}

static void take_item(void *context, const struct item *item, const struct thread *thread)
{
	struct heap_of_stacks *heap = context;

	if (item->kind == ITEM_SAMPLE &&
	    timeline_counts(&heap->report->timeline, thread, item->time))
		add(heap, text_of(thread_name(thread)), item->stack, 1);
}

static void take_slice(void *context, const struct slice *slice)
{
	struct heap_of_stacks *heap = context;
	const enum rs_stack_kind kind = (enum rs_stack_kind)heap->report->stack_kind;
	const uint64_t weight = kind == RS_STACK_PROBE ? 1 :
				kind == RS_STACK_ALLOC ? (uint64_t)slice_number(slice, STR_BYTES) :
							 slice->duration;
	const bool has_waker = track_event_has(&slice->te, STR_WAKER_TID);

	if (slice->kind != kinds[kind].slice)
		return;
	if (kind == RS_STACK_WAKER)
		add(heap, has_waker ? slice_text(slice, STR_WAKER) : text_of(FRAME_INTERRUPT),
		    track_event_find(&slice->te, STR_WAKER_STACK)->stack, weight);
	else
		add(heap, text_of(thread_name(slice->thread)),
		    track_event_find(&slice->te, STR_STACK)->stack, weight);
}

/* It may match a function, or its file by path or by name. */
static bool matches(struct text pattern_text, const char *function, const char *path)
{
	const char *slash = strrchr(path, '/');
	char pattern[MAX_FRAME_NAME];

	copy_text(pattern, sizeof(pattern), pattern_text.start, pattern_text.size);
	return !strcmp(pattern, function) || !fnmatch(pattern, function, 0) ||
	       !fnmatch(pattern, path, 0) || (slash && !fnmatch(pattern, slash + 1, 0));
}

static bool matches_one_of(const struct patterns *patterns, const char *function, const char *path)
{
	for (size_t i = 0; i < patterns->count; i++)
		if (matches(text_of(patterns->texts[i]), function, path))
			return true;
	return false;
}

static bool has_match(const struct patterns *patterns, const char *thread,
		      const struct callstack *stack)
{
	for (size_t i = 0; i < stack->count; i++)
		for (size_t level = 0; level < frame_depth(stack->frames[i]); level++)
			if (matches_one_of(patterns, frame_function(stack->frames[i], level),
					   stack->frames[i]->image->path))
				return true;
	return matches_one_of(patterns, thread, thread);
}

/* Each is PATTERN=NAME. */
static const char *group_of(const struct patterns *groups, const char *function, const char *path)
{
	for (size_t i = 0; i < groups->count; i++) {
		const char *sign = strrchr(groups->texts[i], '=');

		if (matches((struct text){ groups->texts[i], (size_t)(sign - groups->texts[i]) },
			    function, path))
			return sign + 1;
	}
	return NULL;
}

static void add_to_tree(const struct report *report, struct call_tree *tree, const char *thread,
			const struct callstack *stack, uint64_t weight)
{
	const char *last_group = group_of(&report->groups, thread, thread);
	struct node *node = call_tree_descend(tree, tree->root, last_group ? last_group : thread,
					      false, weight);

	tree->root->total += weight;
	for (size_t i = !strcmp(thread, stack->frames[0]->name) && !strcmp(thread, FRAME_INTERRUPT);
	     i < stack->count; i++) {
		const struct frame *frame = stack->frames[i];

		for (size_t level = 0; level < frame_depth(frame); level++) {
			const char *function = frame_function(frame, level),
				   *group = group_of(&report->groups, function, frame->image->path);

			if (matches_one_of(&report->folds, function, frame->image->path) ||
			    (group && last_group && !strcmp(group, last_group)))
				continue;
			node = call_tree_descend(tree, node, group ? group : function,
						 frame_is_kernel(frame), weight);
			last_group = group;
		}
	}
	node->self += weight;
}

static int write_svg(struct call_tree *tree, const char *path)
{
	FILE *svg = strcmp(path, "-") ? fopen(path, "we") : stdout;

	if (svg)
		call_tree_draw(tree, svg);
	if (svg == stdout)
		return 0;
	if (!svg || ferror(svg) | fclose(svg))
		return fail("cannot write %s: %s.\nGive --svg a file that can be written.", path,
			    strerror(errno));
	fprintf(stderr, "Wrote %s. Open it in a browser.\n", path);
	return 0;
}

static int choose_kind(struct report *report)
{
	const uint32_t recorded = timeline_metadata(&report->timeline)->info.stack_kinds;

	if (report->stack_kind < 0)
		report->stack_kind = recorded ? __builtin_ctz(recorded) : RS_STACK_CPU;
	if (recorded & 1u << report->stack_kind)
		return 0;
	return fail("%s has no %s stacks.\nRecord with: --stacks %s", report->path,
		    stack_kind_names[report->stack_kind], stack_kind_names[report->stack_kind]);
}

int report_stacks(struct report *report)
{
	struct heap_of_stacks heap = { .report = report };
	struct call_tree tree;
	int result = 0;

	if (choose_kind(report))
		return -1;
	report_observe(report, report->stack_kind == RS_STACK_CPU ?
				       (struct observer){ .item = take_item, .context = &heap } :
				       (struct observer){ .slice = take_slice, .context = &heap });
	call_tree_init(&tree, kinds[report->stack_kind].title, kinds[report->stack_kind].unit);
	for_each_tally(&heap.weights, each) {
		const struct callstack *stack;

		memcpy((void *)&stack, each->detail, sizeof(void *));
		if ((!report->includes.count || has_match(&report->includes, each->name, stack)) &&
		    !has_match(&report->excludes, each->name, stack))
			add_to_tree(report, &tree, each->name, stack, each->total);
	}
	if (report->svg_path)
		result = write_svg(&tree, report->svg_path);
	if (report->is_folded)
		call_tree_print_folded(&tree);
	else if (!report->svg_path || report->page.is_json)
		call_tree_print(&tree, &report->page);
	report->page.parts += tree.root->total && !report->page.is_json;
	call_tree_destroy(&tree);
	tallies_destroy(&heap.weights);
	return result;
}
