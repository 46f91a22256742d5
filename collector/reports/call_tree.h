/* SPDX-License-Identifier: MIT */
/* Callstacks merged from the outermost frame inwards, each with a weight. */
#ifndef REPORTS_CALL_TREE_H
#define REPORTS_CALL_TREE_H

#include "base/map.h"

/* A thread below the root, and a function below that. */
struct call_node {
	uint64_t total; /* the weight of the stacks that pass through it */
	uint64_t self; /* the weight of the stacks that end in it */
	uint64_t sides[2]; /* in a tree of differences, its total in the old runs and in the new */
	bool is_kernel;
	struct call_node **children;
	size_t child_count;
	char name[]; /* printable */
};

struct call_tree {
	struct map nodes; /* by parent and name; it owns them */
	struct call_node *root;
	const char *title;
	const char *unit; /* of the weights: "ns", or the name of what is counted */
	bool is_difference; /* Its nodes have ->sides. */
};

enum call_order { BY_NAME, HEAVIEST_FIRST };

/* Makes a tree with only a root. The strings are not copied. */
void call_tree_init(struct call_tree *tree, const char *title, const char *unit);
void call_tree_destroy(struct call_tree *tree);

/* Returns the child of @parent for @name, first adding one with no weight if there is none. */
struct call_node *call_tree_child(struct call_tree *tree, struct call_node *parent,
				  const char *name);

/* Sorts the children of every node. */
void call_tree_sort(struct call_tree *tree, enum call_order order);

#endif
