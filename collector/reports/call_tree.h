/* SPDX-License-Identifier: MIT */
/* Stacks merged from the root down, and the ways to show them. */
#ifndef REPORTS_CALL_TREE_H
#define REPORTS_CALL_TREE_H

#include <stdio.h>

#include "base/map.h"
#include "base/units.h"
#include "base/table.h"

struct node {
	uint64_t total;
	uint64_t self;
	bool is_kernel;
	struct node **children;
	size_t child_count;
	char name[]; /* printable */
};

struct call_tree {
	struct map nodes;
	struct node *root;
	const char *title;
	const char *unit; /* "ns", or the name of what is counted */
};

void call_tree_init(struct call_tree *tree, const char *title, const char *unit);
void call_tree_destroy(struct call_tree *tree);

/* Adds the weight to a child's total, and returns that child. */
struct node *call_tree_descend(struct call_tree *tree, struct node *node, const char *name,
			       bool is_kernel, uint64_t weight);

void call_tree_print(struct call_tree *tree, struct page *page);
void call_tree_print_folded(struct call_tree *tree);
void call_tree_draw(struct call_tree *tree, FILE *svg);

/* For those three. Flame graphs go by name, and the rest put the heaviest first. */
void call_tree_sort(struct call_tree *tree, bool by_name);
struct formatted call_tree_weight(const struct call_tree *tree, uint64_t weight);

#endif
