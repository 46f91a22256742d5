// SPDX-License-Identifier: MIT
/*
 * Writes a call tree as a flame graph, or as the folded stacks that other tools draw one from.
 * The SVG is complete without its script, so it also shows where scripts do not run.
 */
#include <inttypes.h>

#include "base/escape.h"
#include "cli/flame_script.h"
#include "cli/report_output.h"

/* These are in pixels. */
#define GRAPH_WIDTH 1200.0
#define MARGIN 10
#define HEADER_HEIGHT 48
#define ROW_HEIGHT 17
#define LETTER_WIDTH 7.3
#define LABEL_PADDING 3
#define LABEL_BASELINE 12
#define MIN_BOX_WIDTH 0.05

/* A label that must be cut is left out unless this many letters fit. */
#define MIN_CUT_LETTERS 4

struct canvas {
	const struct call_tree *tree;
	FILE *svg;
	double scale; /* pixels for each unit of weight */
	size_t rows;
};

static double width_of(const struct canvas *canvas, const struct call_node *node)
{
	return (double)node->total * canvas->scale;
}

/* Returns how many rows @node and its visible descendants take. */
static size_t count_rows(const struct canvas *canvas, const struct call_node *node)
{
	size_t rows = 0;

	for (size_t i = 0; i < node->child_count; i++) {
		if (width_of(canvas, node->children[i]) >= MIN_BOX_WIDTH) {
			const size_t above = count_rows(canvas, node->children[i]);

			rows = MAX(rows, above);
		}
	}
	return rows + 1;
}

/* The root, threads and names such as [cut] are grey, the kernel blue, and programs warm. */
static void put_colour(FILE *svg, const struct call_node *node, size_t row)
{
	/* The shade comes from the name, so that a function looks the same everywhere. */
	const unsigned int shade = (unsigned int)(text_hash(text_of(node->name), 0) % 50);

	if (row < 2 || node->name[0] == '[')
		fprintf(svg, "#%02x%02x%02x", 190 + shade / 2, 190 + shade / 2, 190 + shade / 2);
	else if (node->is_kernel)
		fprintf(svg, "#%02x%02x%02x", 120 + shade, 170 + shade, 240);
	else
		fprintf(svg, "#%02x%02x%02x", 245, 140 + 3 * shade / 2, 70 + shade);
}

/* What has grown is red, and what has shrunk is blue: the more so, the more of it has changed. */
static void put_colour_of_change(FILE *svg, const struct call_node *node)
{
	const double change = ((double)node->sides[1] - (double)node->sides[0]) /
			      (double)node->total;
	const unsigned int faded = (unsigned int)(235 - 150 * MIN(MAX(change, -change), 1));

	if (change > 0)
		fprintf(svg, "#%02x%02x%02x", 235 + (235 - faded) / 8, faded, faded);
	else
		fprintf(svg, "#%02x%02x%02x", faded, (235 + faded) / 2, 235 + (235 - faded) / 8);
}

/* The script finds the end of the name by the last opening bracket. */
static void put_tooltip(const struct canvas *canvas, const struct call_node *node)
{
	const struct call_tree *tree = canvas->tree;
	FILE *svg = canvas->svg;

	fputs("<title>", svg);
	put_xml(svg, node->name, strlen(node->name));
	if (tree->is_difference)
		fprintf(svg, " (from %s to %s %s)", format_weight(tree, node->sides[0]).text,
			format_weight(tree, node->sides[1]).text, weight_unit(tree));
	else
		fprintf(svg, " (%s %s, %.1f%%)", format_weight(tree, node->total).text,
			weight_unit(tree), 100 * width_of(canvas, node) / GRAPH_WIDTH);
	fputs("</title>", svg);
}

/* Writes as much of @name as fits in the box at @x and @y. */
static void put_label(FILE *svg, const char *name, double x, size_t y, double width)
{
	const char *ellipsis = "";
	size_t letters = 0;

	if (width > 2 * LABEL_PADDING)
		letters = (size_t)((width - 2 * LABEL_PADDING) / LETTER_WIDTH);
	if (display_width(name) > letters && letters < MIN_CUT_LETTERS) {
		letters = 0;
	} else if (display_width(name) > letters) {
		ellipsis = "..";
		letters -= strlen(ellipsis);
	}
	fprintf(svg, "<text x=\"%.1f\" y=\"%zu\">", x + LABEL_PADDING, y + LABEL_BASELINE);
	put_xml(svg, name, bytes_within(name, letters));
	fprintf(svg, "%s</text>", ellipsis);
}

/* Draws @node and its descendants above it, after @start of weight. Row 0 is at the bottom. */
static void draw(const struct canvas *canvas, const struct call_node *node, uint64_t start,
		 size_t row)
{
	const double x = MARGIN + (double)start * canvas->scale, width = width_of(canvas, node);
	const size_t y = HEADER_HEIGHT + (canvas->rows - 1 - row) * ROW_HEIGHT;
	FILE *svg = canvas->svg;

	if (width < MIN_BOX_WIDTH)
		return;
	fprintf(svg, "<g data-start=\"%" PRIu64 "\" data-weight=\"%" PRIu64 "\">", start,
		node->total);
	put_tooltip(canvas, node);
	fprintf(svg, "<rect x=\"%.1f\" y=\"%zu\" width=\"%.1f\" height=\"%d\" fill=\"", x, y, width,
		ROW_HEIGHT - 1);
	if (canvas->tree->is_difference)
		put_colour_of_change(svg, node);
	else
		put_colour(svg, node, row);
	fputs("\"/>", svg);
	put_label(svg, node->name, x, y, width);
	fputs("</g>\n", svg);
	for (size_t i = 0; i < node->child_count; i++) {
		draw(canvas, node->children[i], start, row + 1);
		start += node->children[i]->total;
	}
}

static void put_header(const struct call_tree *tree, FILE *svg)
{
	const char *legend = "Callers lie below, and the kernel is blue.";
	const int right = MARGIN + (int)GRAPH_WIDTH;

	fprintf(svg, "<text x=\"%d\" y=\"20\" font-size=\"16\">%s: ", MARGIN, tree->title);
	if (tree->is_difference) {
		legend =
			"Callers lie below. Red has grown, and blue has shrunk. A stack is as wide as its larger side.";
		fprintf(svg, "from %s to %s %s</text>\n",
			format_weight(tree, tree->root->sides[0]).text,
			format_weight(tree, tree->root->sides[1]).text, weight_unit(tree));
	} else {
		fprintf(svg, "%s %s</text>\n", format_weight(tree, tree->root->total).text,
			weight_unit(tree));
	}
	fprintf(svg,
		"<text x=\"%d\" y=\"38\" fill=\"#555\">%s Click a frame to zoom.</text>\n"
		"<text x=\"%d\" y=\"20\" text-anchor=\"end\"><tspan id=\"reset\">Zoom out</tspan>"
		"<tspan id=\"search\" dx=\"20\">Search</tspan></text>\n"
		"<text id=\"note\" x=\"%d\" y=\"38\" text-anchor=\"end\"/>\n",
		MARGIN, legend, right, right);
}

void write_flame_graph(struct call_tree *tree, FILE *svg)
{
	struct canvas canvas = {
		.tree = tree,
		.svg = svg,
		.scale = GRAPH_WIDTH / (double)MAX(tree->root->total, 1),
	};
	const int width = (int)GRAPH_WIDTH + 2 * MARGIN;
	size_t height;

	call_tree_sort(tree, BY_NAME);
	canvas.rows = count_rows(&canvas, tree->root);
	height = HEADER_HEIGHT + canvas.rows * ROW_HEIGHT + MARGIN;
	fprintf(svg,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%zu\" viewBox=\"0 0 %d %zu\""
		" font-family=\"monospace\" font-size=\"12\">\n"
		"<style>g rect { stroke: white; stroke-width: 0.5 } g:hover rect { stroke: black }"
		" g, tspan { cursor: pointer } tspan { fill: #06c } .found rect { fill: #e6e }</style>\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n",
		width, height, width, height);
	put_header(tree, svg);
	draw(&canvas, tree->root, 0, 0);
	fprintf(svg,
		"<script><![CDATA[\n"
		"const MARGIN = %d, WIDTH = %g, PADDING = %d, LETTER = %g, MIN_LETTERS = %d;\n"
		"%s]]></script>\n",
		MARGIN, GRAPH_WIDTH, LABEL_PADDING, LETTER_WIDTH, MIN_CUT_LETTERS, flame_script);
	fputs("</svg>\n", svg);
}

/* The path from a node up to its thread, as a list on the C stack. */
struct call_path {
	const struct call_node *node;
	const struct call_path *caller; /* NULL for the thread */
};

static void print_path(const struct call_path *path)
{
	const char *name = path->node->name;

	if (path->caller) {
		print_path(path->caller);
		putchar(';');
	}
	/* To flamegraph.pl, a leading # begins a comment, and a semicolon ends a frame. */
	for (size_t i = 0; name[i]; i++) {
		if (i == 0 && name[i] == '#')
			putchar('_');
		else if (name[i] == ';')
			putchar(':');
		else
			putchar(name[i]);
	}
}

/* Prints the stacks that end below @node, which @path leads to. */
static void print_folded_children(const struct call_node *node, const struct call_path *path)
{
	for (size_t i = 0; i < node->child_count; i++) {
		const struct call_path child = { .node = node->children[i], .caller = path };

		if (child.node->self) {
			print_path(&child);
			printf(" %" PRIu64 "\n", child.node->self);
		}
		print_folded_children(child.node, &child);
	}
}

void print_folded_stacks(struct call_tree *tree)
{
	call_tree_sort(tree, BY_NAME);
	print_folded_children(tree->root, NULL);
}
