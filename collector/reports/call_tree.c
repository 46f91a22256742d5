// SPDX-License-Identifier: MIT
/* Builds and sorts a call tree. */
#include "reports/call_tree.h"

#include <stdlib.h>

#include "base/escape.h"

/* Returns a node with no weight and no children. */
static struct call_node *new_node(const char *name)
{
	char *shown = printable(text_of(name));
	const size_t size = strlen(shown) + 1;
	struct call_node *node = xcalloc(1, sizeof(*node) + size);

	memcpy(node->name, shown, size);
	free(shown);
	return node;
}

/* Returns the map's entry for a node, whose ->pointer is NULL if it is new. */
static struct map_entry *entry_of(struct call_tree *tree, const struct call_node *parent,
				  const char *name)
{
	return map_insert(&tree->nodes,
			  text_hash(text_of(name), (uintptr_t)parent * HASH_MULTIPLIER));
}

void call_tree_init(struct call_tree *tree, const char *title, const char *unit)
{
	*tree = (struct call_tree){ .root = new_node("all"), .title = title, .unit = unit };
	map_init(&tree->nodes);
	entry_of(tree, NULL, "all")->pointer = tree->root;
}

void call_tree_destroy(struct call_tree *tree)
{
	map_for_each(&tree->nodes, entry) {
		const struct call_node *node = entry->pointer;

		free((void *)node->children);
	}
	map_destroy_and_free(&tree->nodes);
}

struct call_node *call_tree_child(struct call_tree *tree, struct call_node *parent,
				  const char *name)
{
	struct map_entry *entry = entry_of(tree, parent, name);

	if (!entry->pointer) {
		entry->pointer = new_node(name);
		parent->children = make_room((void *)parent->children, parent->child_count,
					     sizeof(struct call_node *));
		parent->children[parent->child_count++] = entry->pointer;
	}
	return entry->pointer;
}

static int compare_names(const void *left, const void *right)
{
	const struct call_node *const *a = left, *const *b = right;

	return strcmp((*a)->name, (*b)->name);
}

static int compare_totals(const void *left, const void *right)
{
	const struct call_node *const *a = left, *const *b = right;

	if ((*a)->total == (*b)->total)
		return compare_names(left, right);
	return compare_u64((*b)->total, (*a)->total);
}

void call_tree_sort(struct call_tree *tree, enum call_order order)
{
	map_for_each(&tree->nodes, entry) {
		struct call_node *node = entry->pointer;

		if (node->child_count)
			qsort((void *)node->children, node->child_count, sizeof(struct call_node *),
			      order == BY_NAME ? compare_names : compare_totals);
	}
}
