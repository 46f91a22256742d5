// SPDX-License-Identifier: MIT
/* One SVG with no script, so that it is safe to open and shows anywhere. */
#include "base/escape.h"
#include "reports/call_tree.h"

#define WIDTH 1200.0
#define MARGIN 10
#define HEADER 48
#define ROW 17
#define LETTER 7.3
#define THINNEST 0.2

struct canvas {
	const struct call_tree *tree;
	FILE *svg;
	double scale;
	size_t rows;
};

static size_t rows_of(const struct canvas *canvas, const struct node *node)
{
	size_t rows = 0;

	for (size_t i = 0; i < node->child_count; i++) {
		if ((double)node->children[i]->total * canvas->scale >= THINNEST) {
			const size_t above = rows_of(canvas, node->children[i]);

			rows = MAX(rows, above);
		}
	}
	return rows + 1;
}

/* Threads and what stands for no function are grey, the kernel blue, and programs warm. */
static void put_colour(FILE *svg, const struct node *node, size_t row)
{
	const unsigned int shade = (unsigned int)(text_hash(text_of(node->name), 0) % 50);

	if (row < 2 || node->name[0] == '[')
		fprintf(svg, "#%02x%02x%02x", 190 + shade / 2, 190 + shade / 2, 190 + shade / 2);
	else if (node->is_kernel)
		fprintf(svg, "#%02x%02x%02x", 120 + shade, 170 + shade, 240);
	else
		fprintf(svg, "#%02x%02x%02x", 245, 140 + 3 * shade / 2, 70 + shade);
}

static const char *unit_of(const struct call_tree *tree)
{
	return strcmp(tree->unit, "ns") ? tree->unit : "ms";
}

static void draw(const struct canvas *canvas, const struct node *node, double x, size_t row)
{
	const double width = (double)node->total * canvas->scale;
	const size_t y = HEADER + (canvas->rows - 1 - row) * ROW,
		     letters = width > 6 ? (size_t)((width - 6) / LETTER) : 0;
	const bool fits = display_width(node->name) <= letters;
	FILE *svg = canvas->svg;

	if (width < THINNEST)
		return;
	fputs("<g><title>", svg);
	put_xml(svg, node->name, strlen(node->name));
	fprintf(svg,
		" (%s %s, %.1f%%)</title><rect x=\"%.1f\" y=\"%zu\" width=\"%.1f\" height=\"%d\" fill=\"",
		call_tree_weight(canvas->tree, node->total).text, unit_of(canvas->tree),
		100 * width / WIDTH, x, y, width, ROW - 1);
	put_colour(svg, node, row);
	fputs("\"/>", svg);
	if (fits || letters > 3) {
		fprintf(svg, "<text x=\"%.1f\" y=\"%zu\">", x + 3, y + 12);
		put_xml(svg, node->name, bytes_within(node->name, fits ? letters : letters - 2));
		fprintf(svg, "%s</text>", fits ? "" : "..");
	}
	fputs("</g>\n", svg);
	for (size_t i = 0; i < node->child_count; i++) {
		draw(canvas, node->children[i], x, row + 1);
		x += (double)node->children[i]->total * canvas->scale;
	}
}

void call_tree_draw(struct call_tree *tree, FILE *svg)
{
	struct canvas canvas = { .tree = tree,
				 .svg = svg,
				 .scale = WIDTH / (double)MAX(tree->root->total, 1) };
	const int width = (int)WIDTH + 2 * MARGIN;
	size_t height;

	call_tree_sort(tree, true);
	canvas.rows = rows_of(&canvas, tree->root);
	height = HEADER + canvas.rows * ROW + MARGIN;
	fprintf(svg,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%zu\" viewBox=\"0 0 %d %zu\""
		" font-family=\"monospace\" font-size=\"12\">\n"
		"<style>g rect { stroke: white; stroke-width: 0.5 } g:hover rect { stroke: black }</style>\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n"
		"<text x=\"%d\" y=\"20\" font-size=\"16\">%s: %s %s</text>\n"
		"<text x=\"%d\" y=\"38\" fill=\"#555\">Callers lie below, and the kernel is blue. Point at a frame for its share.</text>\n",
		width, height, width, height, MARGIN, tree->title,
		call_tree_weight(tree, tree->root->total).text, unit_of(tree), MARGIN);
	draw(&canvas, tree->root, MARGIN, 0);
	fputs("</svg>\n", svg);
}
