// SPDX-License-Identifier: MIT
/* Reports the callstacks of one kind as a call tree, filtered and reshaped as the user asks. */
#include <fnmatch.h>
#include <stdlib.h>

#include "reports/kinds.h"

static const struct {
	const char *title;
	const char *unit;
	enum slice_kind slice; /* what carries such stacks; CPU stacks are in samples instead */
} stack_kinds[RS_STACK_KINDS] = {
	[RS_STACK_CPU] = { "On a CPU", "samples", SLICE_KINDS },
	[RS_STACK_OFFCPU] = { "Blocked", "ns", SLICE_WAIT },
	[RS_STACK_WAKER] = { "Wakers, by the waits that they ended", "ns", SLICE_WAIT },
	[RS_STACK_ALLOC] = { "Allocated by the kernel", "bytes", SLICE_ALLOC },
	[RS_STACK_LOCK] = { "Waiting for kernel locks", "ns", SLICE_LOCK },
	[RS_STACK_PROBE] = { "Probed calls", "calls", SLICE_PROBE },
	[RS_STACK_EVENT] = { "Trace events", "events", SLICE_TRACEPOINT },
};

/* The total for one stack in the threads of one name. */
struct weighted_stack {
	const struct callstack *stack;
	uint64_t weight;
	char thread[];
};

/* Equal stacks are summed before the tree is built, so that patterns are tried once on each. */
struct profile {
	const struct timeline *timeline;
	enum rs_stack_kind kind;
	struct map stacks; /* struct weighted_stack, by stack and thread name */
};

static void add_weight(struct profile *profile, struct text thread, const struct callstack *stack,
		       uint64_t weight)
{
	struct weighted_stack *entry;

	if (!stack || !weight)
		return;
	thread = text_first(thread, MAX_KEY_SIZE);
	/* A folded line must not begin with its separator. */
	if (!text_trim(thread).size || !thread.start[0])
		thread = text_of(FRAME_UNKNOWN);
	/* Equal stacks are one object, so the pointer identifies them. */
	entry = map_get(&profile->stacks, text_hash(thread, (uintptr_t)stack * HASH_MULTIPLIER),
			sizeof(*entry) + thread.size + 1);
	if (!entry->stack) {
		entry->stack = stack;
		memcpy(entry->thread, thread.start, thread.size);
	}
	entry->weight += weight;
}

static void take_item(void *context, const struct item *item, const struct thread *owner)
{
	struct profile *profile = context;

	if (item->kind == ITEM_SAMPLE && timeline_in_scope(profile->timeline, owner, item->time))
		add_weight(profile, text_of(thread_name(owner)), item->stack, 1);
}

static uint64_t weight_of(const struct slice *slice)
{
	if (slice->kind == SLICE_PROBE || slice->kind == SLICE_TRACEPOINT)
		return 1;
	if (slice->kind == SLICE_ALLOC)
		return (uint64_t)slice_number(slice, STR_BYTES);
	return slice->duration;
}

/* Returns the name of the thread that ended @wait. */
static struct text waker_name(const struct slice *wait)
{
	if (!track_event_has(&wait->te, STR_WAKER_TID))
		return text_of(FRAME_INTERRUPT);
	return slice_text(wait, STR_WAKER);
}

static void take_slice(void *context, const struct slice *slice)
{
	struct profile *profile = context;

	if (slice->kind != stack_kinds[profile->kind].slice)
		return;
	if (profile->kind == RS_STACK_WAKER)
		add_weight(profile, waker_name(slice), slice_callstack(slice, STR_WAKER_STACK),
			   weight_of(slice));
	else
		add_weight(profile, text_of(thread_name(slice->thread)),
			   slice_callstack(slice, STR_STACK), weight_of(slice));
	add_weight(profile, text_of(thread_name(slice->thread)),
		   slice_callstack(slice, STR_END_STACK), 1);
}

/* Returns whether @pattern matches either part of a @function that reads "NAME [MODULE]". */
static bool matches_in_module(const char *pattern, const char *function)
{
	char name[MAX_FRAME_NAME], *module;

	copy_text(name, sizeof(name), function, SIZE_MAX);
	module = strstr(name, " [");
	if (!module)
		return false;
	*module = '\0';
	module += strlen(" [");
	module[strcspn(module, "]")] = '\0';
	return !fnmatch(pattern, name, 0) || !fnmatch(pattern, module, 0);
}

/* Returns whether a pattern matches @function, its module, its file's @path, or the base name. */
static bool matches(struct text pattern_text, const char *function, const char *path)
{
	char pattern[MAX_FRAME_NAME];

	copy_text(pattern, sizeof(pattern), pattern_text.start, pattern_text.size);
	/* A name such as "[cut]" would not match itself as a pattern. */
	if (!strcmp(pattern, function) || matches_in_module(pattern, function))
		return true;
	return !fnmatch(pattern, function, 0) || !fnmatch(pattern, path, 0) ||
	       !fnmatch(pattern, base_name(path), 0);
}

static bool matches_one_of(const struct patterns *patterns, const char *function, const char *path)
{
	for (size_t i = 0; i < patterns->count; i++)
		if (matches(text_of(patterns->texts[i]), function, path))
			return true;
	return false;
}

/* Returns whether any of @patterns matches the thread or any function of @entry. */
static bool has_match(const struct patterns *patterns, const struct weighted_stack *entry)
{
	for (size_t i = 0; i < entry->stack->count; i++) {
		const struct frame *frame = entry->stack->frames[i];

		for (size_t level = 0; level < frame_depth(frame); level++)
			if (matches_one_of(patterns, frame_function(frame, level),
					   frame->image->path))
				return true;
	}
	return matches_one_of(patterns, entry->thread, entry->thread);
}

static bool is_wanted(const struct report_options *options, const struct weighted_stack *entry)
{
	if (options->includes.count && !has_match(&options->includes, entry))
		return false;
	return !has_match(&options->excludes, entry);
}

/* Returns the NAME of the first PATTERN=NAME in @groups that matches, or NULL. */
static const char *group_of(const struct patterns *groups, const char *function, const char *path)
{
	for (size_t i = 0; i < groups->count; i++) {
		const char *text = groups->texts[i], *sign = strrchr(text, '=');

		if (matches((struct text){ text, (size_t)(sign - text) }, function, path))
			return sign + 1;
	}
	return NULL;
}

/* A stack on its way into the tree. */
struct descent {
	struct call_tree *tree;
	uint64_t weight;
	struct call_node *node; /* the innermost so far */
	const char *group; /* that ->node stands for, or NULL */
};

/* Moves down to the node for @name, or for its @group. Neighbours in one group share a node. */
static void descend(struct descent *descent, const char *name, const char *group, bool is_kernel)
{
	if (group && descent->group && !strcmp(group, descent->group))
		return;
	if (group)
		name = group;
	descent->node = call_tree_child(descent->tree, descent->node, name);
	descent->node->is_kernel = is_kernel;
	descent->node->total += descent->weight;
	descent->group = group;
}

static void add_to_tree(struct call_tree *tree, const struct report_options *options,
			const struct weighted_stack *entry)
{
	struct descent descent = { .tree = tree, .weight = entry->weight, .node = tree->root };
	const struct callstack *stack = entry->stack;
	const char *thread = entry->thread;
	size_t first = 0;

	tree->root->total += entry->weight;
	descend(&descent, thread, group_of(&options->groups, thread, thread), false);
	/* An interrupt's stack begins with the same name as its thread has. Show it once. */
	if (!strcmp(thread, FRAME_INTERRUPT) && !strcmp(stack->frames[0]->name, FRAME_INTERRUPT))
		first = 1;
	for (size_t i = first; i < stack->count; i++) {
		const struct frame *frame = stack->frames[i];
		const char *path = frame->image->path;

		for (size_t level = 0; level < frame_depth(frame); level++) {
			const char *function = frame_function(frame, level);

			if (!matches_one_of(&options->folds, function, path))
				descend(&descent, function,
					group_of(&options->groups, function, path),
					frame_is_kernel(frame));
		}
	}
	descent.node->self += entry->weight;
}

/* Returns the kind that was asked for, or else the first of those in the mask @recorded. */
static enum rs_stack_kind choose_kind(const struct report_options *options, uint32_t recorded)
{
	if (options->stack_kind != ANY_STACK_KIND)
		return (enum rs_stack_kind)options->stack_kind;
	if (recorded)
		return (enum rs_stack_kind)__builtin_ctz(recorded);
	return RS_STACK_CPU;
}

int report_stacks(struct report *report, struct timeline *timeline,
		  const struct report_options *options)
{
	const uint32_t recorded = timeline_metadata(timeline)->info.stack_kinds;
	const enum rs_stack_kind kind = choose_kind(options, recorded);
	struct profile profile = { .timeline = timeline, .kind = kind };
	struct section section = { .type = SECTION_CALL_TREE, .key = "tree" };
	struct observer observer = { .context = &profile };

	if (!(recorded & (1u << kind)))
		return fail("%s has no %s stacks.\nRecord with: --stacks %s", options->path,
			    stack_kind_names[kind], stack_kind_names[kind]);
	if (kind == RS_STACK_CPU)
		observer.item = take_item;
	else
		observer.slice = take_slice;
	map_init(&profile.stacks);
	timeline_run(timeline, &observer);

	call_tree_init(&section.tree, stack_kinds[kind].title, stack_kinds[kind].unit);
	map_for_each(&profile.stacks, entry)
		if (is_wanted(options, entry->pointer))
			add_to_tree(&section.tree, options, entry->pointer);
	report_add(report, &section);
	map_destroy_and_free(&profile.stacks);
	return 0;
}
