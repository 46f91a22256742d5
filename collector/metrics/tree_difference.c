// SPDX-License-Identifier: MIT
#include "metrics/tree_difference.h"

struct adding {
	struct call_tree *difference;
	enum side side;
	double scale;
};

/* Returns the weight that it has added to @to. Only ->self is rounded, so the totals add up. */
static uint64_t add_node(const struct adding *adding, struct call_node *to,
			 const struct call_node *from)
{
	uint64_t weight = (uint64_t)MIN((double)from->self * adding->scale + 0.5,
					(double)INT64_MAX);

	to->is_kernel = from->is_kernel;
	for (size_t i = 0; i < from->child_count; i++) {
		const char *name = from->children[i]->name;

		if (to == adding->difference->root)
			name = comparable_name(text_of(name)).start;
		weight += add_node(adding, call_tree_child(adding->difference, to, name),
				   from->children[i]);
	}
	to->sides[adding->side] += weight;
	return weight;
}

void tree_difference_add(struct call_tree *difference, enum side side, const struct call_tree *run,
			 double scale)
{
	add_node(&(struct adding){ difference, side, scale }, difference->root, run->root);
}

static void finish_node(struct call_node *node)
{
	uint64_t own[SIDES] = { node->sides[SIDE_OLD], node->sides[SIDE_NEW] };

	for (size_t i = 0; i < node->child_count; i++) {
		struct call_node *child = node->children[i];

		finish_node(child);
		node->total += child->total;
		for (enum side side = 0; side < SIDES; side++)
			own[side] -= child->sides[side];
	}
	node->self = MAX(own[SIDE_OLD], own[SIDE_NEW]);
	node->total += node->self;
}

void tree_difference_finish(struct call_tree *difference)
{
	difference->is_difference = true;
	finish_node(difference->root);
}
