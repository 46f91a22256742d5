// SPDX-License-Identifier: MIT
/* Formats a table's cells, and fits its columns to the terminal. */
#include "base/table_print.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/escape.h"
#include "base/units.h"

#define WIDE_GAP 2
#define NARROW_GAP 1
/* Before text gets narrower than this, which fits any thread's name, the gaps are narrowed. */
#define PREFERRED_TEXT_WIDTH 16
#define MIN_TEXT_WIDTH 6
/* This stands for the part of a text that does not fit. */
#define ELLIPSIS "..."

/* Returns the text of a cell in a column of @type. The caller frees it. */
static char *format_cell(const struct table *table, union cell cell, enum column_type type,
			 uint64_t origin)
{
	uint64_t ns;

	switch (type) {
	case AS_TEXT:
		return printable(text_of(cell.text));
	case AS_COUNT:
		return xasprintf("%s", format_count(cell.number).text);
	case AS_SIGNED:
		if ((int64_t)cell.number < 0)
			return xasprintf("-%s", format_count(-cell.number).text);
		return xasprintf("%s", format_count(cell.number).text);
	case AS_RATIO:
		return xasprintf("%.2f", (double)cell.number / 1000);
	case AS_FIGURE:
		return xasprintf("%s", cell.text);
	case AS_MS:
		/* Long times lose their decimals, to keep the column narrow. */
		if (cell.number >= 100 * NS_PER_S)
			return xasprintf("%.0f", (double)cell.number / NS_PER_MS);
		return xasprintf("%.3f", (double)cell.number / NS_PER_MS);
	case AS_US:
		if (cell.number >= NS_PER_S)
			return xasprintf("%.0f", (double)cell.number / 1000);
		return xasprintf("%.1f", (double)cell.number / 1000);
	case AS_SHARE:
		if (!table->share_of)
			return xasprintf("-");
		return xasprintf("%.1f", 100 * (double)cell.number / (double)table->share_of);
	case AS_TIME:
		if (!cell.number)
			return xasprintf("-");
		ns = cell.number - MIN(cell.number, origin);
		return xasprintf("%" PRIu64 ".%06" PRIu64, ns / NS_PER_S, ns % NS_PER_S / 1000);
	default:
		return xasprintf("%" PRId64, (int64_t)cell.number);
	}
}

/* The columns that a terminal shows, which are those with a heading. */
struct layout {
	struct shown_column {
		size_t index; /* in the table */
		bool is_text;
		size_t width;
	} columns[MAX_COLUMNS];
	size_t count;
	size_t gap; /* the spaces between two columns */
};

static bool fits(const struct layout *layout, size_t width)
{
	size_t total = 0;

	for (size_t i = 0; i < layout->count; i++)
		total += layout->columns[i].width + layout->gap;
	/* No gap follows the last column. */
	return total <= width + layout->gap;
}

/* Returns the widest column of text, or NULL if there is none. */
static struct shown_column *widest_text(struct layout *layout)
{
	struct shown_column *widest = NULL;

	for (size_t i = 0; i < layout->count; i++) {
		struct shown_column *column = &layout->columns[i];

		if (column->is_text && (!widest || column->width > widest->width))
			widest = column;
	}
	return widest;
}

/* Narrows the gaps, and the texts down to @least, until the table fits in @width. */
static void shrink_to_fit(struct layout *layout, size_t width, size_t least)
{
	while (!fits(layout, width)) {
		struct shown_column *widest = widest_text(layout);

		if (layout->gap == WIDE_GAP && (!widest || widest->width < PREFERRED_TEXT_WIDTH))
			layout->gap = NARROW_GAP;
		else if (widest && widest->width > least)
			widest->width--;
		else
			return;
	}
}

/* Returns @text cut to @width columns. A path keeps its end. The caller frees the result. */
static char *cut_to_width(const char *text, size_t width)
{
	const size_t room = width - strlen(ELLIPSIS);

	if (display_width(text) <= width)
		return xasprintf("%s", text);
	if (text[0] != '/')
		return xasprintf("%.*s" ELLIPSIS, (int)bytes_within(text, room), text);
	/* A character can be two columns wide, so a smaller step might remove nothing. */
	while (display_width(text) > room)
		text += bytes_within(text, MAX(display_width(text) - room, 2));
	return xasprintf(ELLIPSIS "%s", text);
}

void print_fitted_line(const char *text)
{
	char *fitted = cut_to_width(text, MAX(terminal_size().columns, USUAL_WIDTH));

	puts(fitted);
	free(fitted);
}

/* Prints one line of a table. Texts are aligned to the left, and numbers to the right. */
static void print_line(FILE *to, const struct layout *layout, char *const *texts)
{
	for (size_t i = 0; i < layout->count; i++) {
		const struct shown_column *column = &layout->columns[i];
		size_t padding = layout->gap;

		if (column->is_text) {
			char *fitted = cut_to_width(texts[i], column->width);

			fputs(fitted, to);
			padding += column->width - display_width(fitted);
			free(fitted);
		} else {
			fprintf(to, "%*s", (int)column->width, texts[i]);
		}
		if (i + 1 < layout->count)
			fprintf(to, "%*s", (int)padding, "");
	}
	putc('\n', to);
}

void table_write(FILE *to, size_t width, const struct table *table, size_t max_rows,
		 uint64_t origin)
{
	const size_t lines = 1 + MIN(table->row_count, max_rows);
	struct layout layout = { .gap = WIDE_GAP };
	char **texts;

	for (size_t i = 0; i < table->column_count; i++)
		if (table->columns[i].heading)
			layout.columns[layout.count++] = (struct shown_column){
				.index = i,
				.is_text = table->columns[i].type == AS_TEXT,
			};

	/* Every cell is formatted first, since the widest sets the width of its column. */
	texts = xcalloc(lines * layout.count, sizeof(char *));
	for (size_t line = 0; line < lines; line++) {
		for (size_t i = 0; i < layout.count; i++) {
			struct shown_column *shown = &layout.columns[i];
			const struct column *column = &table->columns[shown->index];
			char *text;

			if (line == 0)
				text = xasprintf("%s", column->heading);
			else
				text = format_cell(table, table_row(table, line - 1)[shown->index],
						   column->type, origin);
			shown->width = MAX(shown->width, display_width(text));
			texts[line * layout.count + i] = text;
		}
	}
	shrink_to_fit(&layout, MAX(width, USUAL_WIDTH), MIN_TEXT_WIDTH);
	/* A narrow terminal wraps the lines, rather than lose the threads' names. */
	shrink_to_fit(&layout, width, PREFERRED_TEXT_WIDTH - 1);

	for (size_t line = 0; line < lines; line++)
		print_line(to, &layout, &texts[line * layout.count]);
	for (size_t i = 0; i < lines * layout.count; i++)
		free(texts[i]);
	free((void *)texts);
}

void table_print(const struct table *table, size_t max_rows, uint64_t origin)
{
	const size_t width = terminal_size().columns;

	table_write(stdout, width ? width : USUAL_WIDTH, table, max_rows, origin);
}

void table_put_json_row(const struct table *table, size_t row, struct json *object)
{
	for (size_t i = 0; i < table->column_count; i++) {
		const struct column *column = &table->columns[i];
		const union cell cell = table_row(table, row)[i];

		if (column_has_texts(column))
			json_put_string(object, column->key, cell.text);
		else if (column->type == AS_FLAG)
			json_put_bool(object, column->key, cell.number);
		else if (column->type == AS_SIGNED)
			json_put_int(object, column->key, (int64_t)cell.number);
		else if (column->type == AS_RATIO)
			json_put_double(object, column->key, (double)cell.number / 1000);
		else if (column->type == AS_TIME && !cell.number)
			json_put_null(object, column->key);
		else
			json_put_uint(object, column->key, cell.number);
	}
}

void table_put_json(const struct table *table, struct json *parent, const char *key)
{
	struct json array = json_begin_array(parent, key, JSON_ROWS);

	for (size_t row = 0; row < table->row_count; row++) {
		struct json object = json_begin_object(&array, NULL, JSON_INLINE);

		table_put_json_row(table, row, &object);
		json_end(&object);
	}
	json_end(&array);
}
