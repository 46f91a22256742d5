// SPDX-License-Identifier: MIT
#include "reports/profile.h"

#include <fnmatch.h>

void profile_init(struct profile *profile)
{
	map_init(&profile->stacks);
}

void profile_destroy(struct profile *profile)
{
	map_destroy_and_free(&profile->stacks);
}

struct weighted_stack *profile_entry(struct profile *profile, struct text thread,
				     const struct callstack *stack)
{
	struct weighted_stack *entry;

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
	return entry;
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

bool profile_wants(const struct report_options *options, const struct weighted_stack *entry)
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
				descend(&descent,
					frame_label(frame, level, options->shows_lines).text,
					group_of(&options->groups, function, path),
					frame_is_kernel(frame));
		}
	}
	descent.node->self += entry->weight;
}

void report_add_profile(struct report *report, const struct profile *profile,
			const struct report_options *options, const char *title, const char *unit)
{
	struct section section = { .type = SECTION_CALL_TREE, .key = "tree" };

	call_tree_init(&section.tree, title, unit);
	map_for_each(&profile->stacks, each) {
		const struct weighted_stack *entry = each->pointer;

		if (entry->weight && profile_wants(options, entry))
			add_to_tree(&section.tree, options, entry);
	}
	report_add(report, &section);
}
