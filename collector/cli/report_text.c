// SPDX-License-Identifier: MIT
/* Prints a report for a terminal: its tables, its histograms as bars, and its call tree. */
#include <stdarg.h>
#include <stdlib.h>

#include "base/escape.h"
#include "base/table_print.h"
#include "cli/report_output.h"
#include "model/callstacks.h"

#define MAX_HISTOGRAMS_SHOWN 4
#define MAX_BAR_WIDTH 50
#define MIN_BOUND_WIDTH 8
/* A histogram's line keeps this much for its count and its spaces. */
#define COUNT_AND_SPACES_WIDTH 20
/* Without --top 0, a branch of a call tree is left out if its share is less than this. */
#define MIN_BRANCH_PERMILLE 5
#define MAX_INDENT 40

struct printer {
	size_t top;
	uint64_t origin;
	bool has_printed;
};

/* Prints a line, cut to the terminal's width. Its arguments must be printable. */
static void PRINTF_LIKE(2, 3) print_line(struct printer *printer, const char *format, ...)
{
	va_list arguments;
	char line[2 * MAX_FRAME_NAME];

	va_start(arguments, format);
	vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);
	print_fitted_line(line);
	printer->has_printed = true;
}

/* Sets a table or a histogram off from whatever came before it. */
static void begin_paragraph(struct printer *printer)
{
	if (printer->has_printed)
		putchar('\n');
	printer->has_printed = true;
}

static void print_table(struct printer *printer, const struct section *section)
{
	const struct table *table = &section->table;
	size_t top = printer->top;

	/* A table without headings is only for JSON. */
	if (!table->row_count || !table->columns[0].heading)
		return;
	if (section->ignores_top)
		top = ALL_ROWS;
	begin_paragraph(printer);
	table_print(table, top, printer->origin);
	if (table->row_count > top)
		printf("... and %s more. --top 0 shows all.\n",
		       format_count(table->row_count - top).text);
}

/* Formats a value of a histogram. A time is in microseconds, with more decimals if it is short. */
static struct formatted format_value(uint64_t value, bool is_time)
{
	struct formatted result;
	int decimals = 0;

	if (!is_time)
		return format_count(value);
	if (value < 10000)
		decimals = 3;
	else if (value < NS_PER_MS)
		decimals = 1;
	snprintf(result.text, sizeof(result.text), "%.*f", decimals, (double)value / 1000);
	return result;
}

static struct formatted format_percentile(struct histogram *histogram, unsigned int permille,
					  bool is_time)
{
	return format_value(histogram_percentile(histogram, permille), is_time);
}

/* Prints a line for each bucket from the first to the last that is used. Some must be. */
static void print_bars(const uint64_t *counts, bool is_time)
{
	unsigned int first = 0, last = HISTOGRAM_BUCKETS - 1;
	uint64_t largest = 1, longest_bar;
	int width;

	while (!counts[first])
		first++;
	while (!counts[last])
		last--;
	for (unsigned int i = first; i <= last; i++)
		largest = MAX(largest, counts[i]);
	width = (int)strlen(format_value(histogram_bucket_max(last), is_time).text);
	width = MAX(width, MIN_BOUND_WIDTH);
	longest_bar = (uint64_t)MIN(MAX_BAR_WIDTH,
				    (int)USUAL_WIDTH - 2 * width - COUNT_AND_SPACES_WIDTH);

	if (is_time)
		printf("%*s %*s %11s\n", width, "from us", width, "to us", "count");
	else
		printf("%*s %*s %11s\n", width, "from", width, "to", "count");
	for (unsigned int i = first; i <= last; i++) {
		/* This rounds up, so that every bucket in use has a bar. */
		uint64_t bar = (counts[i] * longest_bar + largest - 1) / largest;

		printf("%*s %*s %11s", width, format_value(histogram_bucket_min(i), is_time).text,
		       width, format_value(histogram_bucket_max(i), is_time).text,
		       format_count(counts[i]).text);
		if (bar)
			fputs("  ", stdout);
		for (; bar; bar--)
			putchar('#');
		putchar('\n');
	}
}

static void print_histogram(struct printer *printer, const char *title, const struct stats *stats,
			    bool is_time)
{
	struct histogram *histogram = stats->histogram;

	if (!stats->count)
		return;
	begin_paragraph(printer);
	print_line(printer, "%s", title);
	print_bars(histogram->buckets, is_time);
	print_line(printer, "%s in all. %sp50 %s, p90 %s, p99 %s, p99.9 %s, max %s",
		   format_count(stats->count).text, is_time ? "In us: " : "",
		   format_percentile(histogram, 500, is_time).text,
		   format_percentile(histogram, 900, is_time).text,
		   format_percentile(histogram, 990, is_time).text,
		   format_percentile(histogram, 999, is_time).text,
		   format_value(stats->max, is_time).text);
}

static void print_histograms(struct printer *printer, const struct histograms *histograms)
{
	size_t count = MIN(histograms->aggregation.count, printer->top);

	if (printer->top != ALL_ROWS)
		count = MIN(count, MAX_HISTOGRAMS_SHOWN);
	for (size_t i = 0; i < count; i++) {
		const struct stats *stats = histograms->aggregation.stats[i];
		char *raw = xasprintf("%s of %s%s%s", histograms->quantity, stats->name,
				      stats->detail[0] ? ", " : "", stats->detail);
		char *title = printable(text_of(raw));

		print_histogram(printer, title, stats, histograms->is_time);
		free(title);
		free(raw);
	}
}

static bool weighs_time(const struct call_tree *tree)
{
	return !strcmp(tree->unit, "ns");
}

struct formatted format_weight(const struct call_tree *tree, uint64_t weight)
{
	struct formatted result;

	if (!weighs_time(tree))
		return format_count(weight);
	snprintf(result.text, sizeof(result.text), "%.3f", (double)weight / NS_PER_MS);
	return result;
}

const char *weight_unit(const struct call_tree *tree)
{
	if (weighs_time(tree))
		return "ms";
	return tree->unit;
}

/* Prints all that is below @node. A + marks where a branch begins. */
static void print_children(struct printer *printer, const struct call_tree *tree,
			   const struct call_node *node, int indent)
{
	const bool is_fork = node->child_count > 1 || node == tree->root;
	uint64_t min_total = 0;

	if (printer->top != ALL_ROWS)
		min_total = tree->root->total / 1000 * MIN_BRANCH_PERMILLE;
	/* Only a fork indents, so that a long chain of calls stays on the screen. */
	if (is_fork && node != tree->root)
		indent = MIN(indent + 2, MAX_INDENT);

	for (size_t i = 0; i < node->child_count && node->children[i]->total >= min_total; i++) {
		const struct call_node *child = node->children[i];
		struct formatted self = { "" };

		if (child->self)
			self = format_weight(tree, child->self);
		print_line(printer, "%13s %5.1f %13s  %*s%c %s",
			   format_weight(tree, child->total).text,
			   100 * (double)child->total / (double)tree->root->total, self.text,
			   indent, "", is_fork ? '+' : ' ', child->name);
		print_children(printer, tree, child, indent);
	}
}

static void print_call_tree(struct printer *printer, struct call_tree *tree)
{
	if (!tree->root->total)
		return;
	begin_paragraph(printer);
	call_tree_sort(tree, HEAVIEST_FIRST);
	print_line(printer, "%13s %5s %13s  %s", weight_unit(tree), "%", "of it here", tree->title);
	print_children(printer, tree, tree->root, 0);
}

static void print_section(struct printer *printer, struct section *section)
{
	const struct stats *stats;

	switch (section->type) {
	case SECTION_TABLE:
	case SECTION_VALUES:
		print_table(printer, section);
		break;
	case SECTION_HISTOGRAM:
		stats = section->histograms.aggregation.stats[0];
		print_histogram(printer, stats->name, stats, section->histograms.is_time);
		break;
	case SECTION_HISTOGRAMS:
		print_histograms(printer, &section->histograms);
		break;
	case SECTION_CALL_TREE:
		print_call_tree(printer, &section->tree);
		break;
	case SECTION_SENTENCE:
		print_line(printer, "%s", section->sentence);
		break;
	}
}

bool report_print_text(struct report *report, size_t top, uint64_t origin)
{
	struct printer printer = { .top = top, .origin = origin };

	for (size_t i = 0; i < report->count; i++)
		print_section(&printer, &report->sections[i]);
	return printer.has_printed;
}
