// SPDX-License-Identifier: MIT
#include "reports/call_tree.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/escape.h"
#include "base/units.h"

/* On a terminal, lighter branches are left out. */
#define LEAST_PERMILLE 5
#define MAX_INDENT 40

static struct node *get_node(struct call_tree *tree, const struct node *parent, const char *name)
{
	const uint64_t key = text_hash(text_of(name),
				       (uintptr_t)parent * UINT64_C(0x9e3779b97f4a7c15));
	struct node *node = map_find(&tree->nodes, key)->pointer;
	char *shown;

	if (node)
		return node;
	shown = printable(text_of(name));
	node = map_get(&tree->nodes, key, sizeof(*node) + strlen(shown) + 1);
	memcpy(node->name, shown, strlen(shown));
	free(shown);
	return node;
}

void call_tree_init(struct call_tree *tree, const char *title, const char *unit)
{
	*tree = (struct call_tree){ .title = title, .unit = unit };
	map_init(&tree->nodes);
	tree->root = get_node(tree, NULL, "all");
}

void call_tree_destroy(struct call_tree *tree)
{
	map_for_each(&tree->nodes, entry)
		free((void *)((struct node *)entry->pointer)->children);
	map_destroy_and_free(&tree->nodes);
}

struct node *call_tree_descend(struct call_tree *tree, struct node *node, const char *name,
			       bool is_kernel, uint64_t weight)
{
	const size_t known = tree->nodes.count;
	struct node *child = get_node(tree, node, name);

	if (tree->nodes.count > known) {
		node->children = make_room((void *)node->children, node->child_count,
					   sizeof(struct node *));
		node->children[node->child_count++] = child;
	}
	child->is_kernel = is_kernel;
	child->total += weight;
	return child;
}

static int compare_names(const void *left, const void *right)
{
	return strcmp((*(struct node *const *)left)->name, (*(struct node *const *)right)->name);
}

static int compare_totals(const void *left, const void *right)
{
	const uint64_t a = (*(struct node *const *)left)->total,
		       b = (*(struct node *const *)right)->total;

	return a == b ? compare_names(left, right) : a < b ? 1 : -1;
}

void call_tree_sort(struct call_tree *tree, bool by_name)
{
	map_for_each(&tree->nodes, entry) {
		struct node *node = entry->pointer;

		if (node->child_count)
			qsort((void *)node->children, node->child_count, sizeof(struct node *),
			      by_name ? compare_names : compare_totals);
	}
}

static bool is_time(const struct call_tree *tree)
{
	return !strcmp(tree->unit, "ns");
}

struct formatted call_tree_weight(const struct call_tree *tree, uint64_t weight)
{
	struct formatted result = format_count(weight);

	if (is_time(tree))
		snprintf(result.text, sizeof(result.text), "%.3f", (double)weight / NS_PER_MS);
	return result;
}

/* Only a fork is indented, so that a long chain stays on the page. */
static void print_branch(const struct call_tree *tree, struct page *page, const struct node *node,
			 int indent, bool is_fork)
{
	const uint64_t least = page->top == SIZE_MAX ? 0 :
						       tree->root->total / 1000 * LEAST_PERMILLE;
	const bool forks = node->child_count > 1 || node == tree->root;

	if (node != tree->root)
		page_line(page, "%13s %5.1f %13s  %*s%s%s",
			  call_tree_weight(tree, node->total).text,
			  100 * (double)node->total / (double)tree->root->total,
			  node->self ? call_tree_weight(tree, node->self).text : "",
			  MIN(indent, MAX_INDENT), "", is_fork ? "+ " : "  ", node->name);
	for (size_t i = 0; i < node->child_count && node->children[i]->total >= least; i++)
		print_branch(tree, page, node->children[i],
			     indent + (forks && node != tree->root ? 2 : 0), forks);
}

static void print_json(const struct node *node)
{
	printf("{\"name\": ");
	put_json(stdout, text_of(node->name));
	printf(", \"total\": %" PRIu64 ", \"self\": %" PRIu64 ", \"children\": [", node->total,
	       node->self);
	for (size_t i = 0; i < node->child_count; i++) {
		printf(i ? ",\n    " : "\n    ");
		print_json(node->children[i]);
	}
	printf("]}");
}

void call_tree_print(struct call_tree *tree, struct page *page)
{
	call_tree_sort(tree, false);
	if (page->is_json) {
		page_key(page, "unit");
		printf("\"%s\"", tree->unit);
		page_key(page, "tree");
		print_json(tree->root);
	} else if (tree->root->total) {
		page_line(page, "%13s %5s %13s  %s", is_time(tree) ? "ms" : tree->unit, "%",
			  "of it here", tree->title);
		print_branch(tree, page, tree->root, 0, false);
	}
}

struct trail {
	const struct node *node;
	const struct trail *outer;
};

static void print_trail(const struct trail *trail)
{
	if (trail->outer) {
		print_trail(trail->outer);
		putchar(';');
	}
	/* To flamegraph.pl, a line that begins so is a comment. */
	for (const char *at = trail->node->name; *at; at++)
		putchar(*at == ';' ? ':' : *at == '#' && at == trail->node->name ? '_' : *at);
}

static void fold(const struct node *node, const struct trail *trail)
{
	if (trail && node->self) {
		print_trail(trail);
		printf(" %" PRIu64 "\n", node->self);
	}
	for (size_t i = 0; i < node->child_count; i++)
		fold(node->children[i], &(struct trail){ node->children[i], trail });
}

void call_tree_print_folded(struct call_tree *tree)
{
	call_tree_sort(tree, true);
	fold(tree->root, NULL);
}
