// SPDX-License-Identifier: MIT
#include "base/table.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>

#include "base/escape.h"
#include "base/units.h"
#include "uapi/events.h"

#define GAP 2
#define MIN_TEXT_WIDTH 6

void table_add_row(struct table *table, const struct cell *row)
{
	const size_t size = table->column_count * sizeof(*row);

	table->cells = make_room(table->cells, table->row_count, size);
	memcpy(table->cells + table->row_count++ * table->column_count, row, size);
}

/* qsort() has no argument to carry these in. */
static const struct table *ranked_table;
static size_t ranked_column;

/* Ties go by the other columns, so that the order never depends on a hash. */
static int compare_rows(const void *left, const void *right)
{
	const struct cell *a = left, *b = right;
	int order = (a[ranked_column].number < b[ranked_column].number) -
		    (a[ranked_column].number > b[ranked_column].number);

	for (size_t i = 0; !order && i < ranked_table->column_count; i++)
		order = a[i].text ? strcmp(a[i].text, b[i].text) :
				    (a[i].number > b[i].number) - (a[i].number < b[i].number);
	return order;
}

void table_rank(struct table *table, const char *key, size_t count)
{
	ranked_table = table;
	ranked_column = 0;
	while (!table->columns[ranked_column].key ||
	       strcmp(table->columns[ranked_column].key, key) != 0)
		ranked_column++;
	if (table->row_count)
		qsort(table->cells, table->row_count, table->column_count * sizeof(struct cell),
		      compare_rows);
	table->row_count = MIN(table->row_count, count);
}

static char *format_cell(const struct page *page, const struct cell *cell, enum unit unit)
{
	const uint64_t number = cell->number, since = number - MIN(number, page->origin);

	switch (unit) {
	case AS_TEXT:
		return printable(text_of(cell->text));
	case AS_COUNT:
		return xasprintf("%s", format_count(number).text);
	case AS_MS:
		return xasprintf("%.*f", number < 100 * NS_PER_S ? 3 : 0,
				 (double)number / NS_PER_MS);
	case AS_US:
		return xasprintf("%.*f", number < NS_PER_S, (double)number / 1000);
	case AS_SHARE:
		return cell->whole ? xasprintf("%.1f", 100 * (double)number / (double)cell->whole) :
				     xasprintf("-");
	case AS_TIME:
		return number ? xasprintf("%" PRIu64 ".%06" PRIu64, since / NS_PER_S,
					  since % NS_PER_S / 1000) :
				xasprintf("-");
	default:
		return xasprintf("%" PRId64, (int64_t)number);
	}
}

/* Takes columns from the widest text until the table fits. Returns the gap between them. */
static size_t fit(const struct table *table, size_t *widths)
{
	for (size_t gap = GAP;;) {
		size_t total = 0, *widest = NULL;

		for (size_t i = 0; i < table->column_count; i++) {
			total += widths[i] ? widths[i] + gap : 0;
			if (table->columns[i].unit == AS_TEXT && (!widest || widths[i] > *widest))
				widest = &widths[i];
		}
		if (total <= PAGE_WIDTH + gap)
			return gap;
		if (gap > 1 && (!widest || *widest < RS_COMM_SIZE))
			gap = 1;
		else if (widest && *widest > MIN_TEXT_WIDTH)
			--*widest;
		else
			return gap;
	}
}

/* A path keeps its end, and any other text its beginning. */
static void print_text(const char *text, size_t width, bool is_last)
{
	const size_t room = width - strlen(RS_CUT_MARK);
	char *fitted;

	if (display_width(text) <= width) {
		fitted = xasprintf("%s", text);
	} else if (text[0] == '/') {
		while (display_width(text) > room)
			text += bytes_within(text, MAX(display_width(text) - room, 2));
		fitted = xasprintf(RS_CUT_MARK "%s", text);
	} else {
		fitted = xasprintf("%.*s" RS_CUT_MARK, (int)bytes_within(text, room), text);
	}
	printf("%s%*s", fitted, is_last ? 0 : (int)(width - display_width(fitted)), "");
	free(fitted);
}

static void print_for_terminal(const struct page *page, const struct table *table)
{
	const size_t rows = MIN(table->row_count, page->top) + 1, columns = table->column_count;
	char **texts = xcalloc(rows * columns, sizeof(char *));
	size_t widths[MAX_COLUMNS] = { 0 }, gap, last = 0;

	for (size_t i = 0; i < rows * columns; i++) {
		const struct column *column = &table->columns[i % columns];

		if (!column->heading)
			continue;
		texts[i] = i < columns ?
				   xasprintf("%s", column->heading) :
				   format_cell(page, &table->cells[i - columns], column->unit);
		widths[i % columns] = MAX(widths[i % columns], display_width(texts[i]));
		last = i % columns;
	}
	gap = fit(table, widths);
	for (size_t row = 0; row < rows; row++) {
		for (size_t i = 0; i < columns; i++) {
			char *text = texts[row * columns + i];

			if (!text)
				continue;
			if (table->columns[i].unit == AS_TEXT)
				print_text(text, widths[i], i == last);
			else
				printf("%*s", (int)widths[i], text);
			printf("%.*s", i == last ? 1 : (int)gap, i == last ? "\n" : "  ");
			free(text);
		}
	}
	free((void *)texts);
	if (table->row_count > page->top)
		printf("... and %s more. --top 0 shows all.\n",
		       format_count(table->row_count - page->top).text);
}

static void print_json_value(const struct cell *cell, enum unit unit)
{
	if (unit == AS_TEXT)
		put_json(stdout, text_of(cell->text));
	else if (unit == AS_FLAG)
		printf(cell->number ? "true" : "false");
	else if (unit == AS_TIME && !cell->number)
		printf("null");
	else
		printf(unit == AS_SIGNED ? "%" PRId64 : "%" PRIu64, cell->number);
}

static void print_as_json(const struct table *table)
{
	printf("[");
	for (size_t row = 0; row < table->row_count; row++) {
		const char *separator = row ? ",\n    {" : "\n    {";

		for (size_t i = 0; i < table->column_count; i++) {
			if (!table->columns[i].key)
				continue;
			printf("%s\"%s\": ", separator, table->columns[i].key);
			print_json_value(&table->cells[row * table->column_count + i],
					 table->columns[i].unit);
			separator = ", ";
		}
		printf("}");
	}
	printf(table->row_count ? "\n  ]" : "]");
}

static void empty(struct table *table)
{
	free(table->cells);
	table->cells = NULL;
	table->row_count = 0;
}

void page_key(struct page *page, const char *key)
{
	if (page->is_json)
		printf("%s\n  \"%s\": ", page->parts++ ? "," : "{", key);
}

void page_table(struct page *page, const char *key, const char *title, struct table *table)
{
	if (page->is_json) {
		if (key)
			page_key(page, key);
		print_as_json(table);
	} else if (table->row_count) {
		printf("%s%s%s", page->parts++ ? "\n" : "", title ? title : "", title ? "\n" : "");
		print_for_terminal(page, table);
	}
	empty(table);
}

void page_values(struct page *page, struct table *table)
{
	for (size_t i = 0; page->is_json && i < table->column_count; i++) {
		page_key(page, table->columns[i].key);
		print_json_value(&table->cells[i], table->columns[i].unit);
	}
	empty(table);
}

void page_end(struct page *page)
{
	if (page->is_json)
		printf(page->parts ? "\n}\n" : "\n");
	else if (!page->parts)
		fprintf(stderr, "Nothing of that kind happened in this part of the trace.\n");
}

void page_line(struct page *page, const char *format, ...)
{
	va_list arguments;
	char line[1024];

	if (page->is_json)
		return;
	va_start(arguments, format);
	vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);
	print_text(line, PAGE_WIDTH, true);
	printf("\n");
	page->parts++;
}
