/* SPDX-License-Identifier: MIT */
/* A report's output: tables for a terminal of 100 columns, or the same as JSON. */
#ifndef BASE_TABLE_H
#define BASE_TABLE_H

#include "base/text.h"

#define PAGE_WIDTH 100
#define MAX_COLUMNS 14

struct page {
	bool is_json;
	size_t top; /* the most rows of a table on a terminal */
	uint64_t origin; /* the trace's start */
	size_t parts;
};

enum unit {
	AS_TEXT,
	AS_COUNT,
	AS_ID, /* a count that is not worth commas */
	AS_SIGNED,
	AS_MS,
	AS_US,
	AS_SHARE, /* of the cell's ->whole */
	AS_TIME, /* seconds from the trace's start; 0 is none */
	AS_FLAG,
};

/* JSON has the plain numbers: nanoseconds, and times on the trace's own clock. */
struct column {
	const char *heading; /* NULL for JSON alone */
	const char *key; /* NULL for the terminal alone */
	enum unit unit;
};

struct cell {
	uint64_t number;
	uint64_t whole;
	const char *text; /* lent until the table is printed */
};

#define N(value) ((struct cell){ .number = (uint64_t)(value) })
#define T(string) ((struct cell){ .text = (string) })
#define SHARE(part, of) ((struct cell){ .number = (part), .whole = (of) })

struct table {
	const struct column *columns;
	size_t column_count;
	struct cell *cells;
	size_t row_count;
};

#define TABLE(list) ((struct table){ .columns = (list), .column_count = ARRAY_SIZE(list) })

#define table_add(table, ...) table_add_row(table, (const struct cell[MAX_COLUMNS]){ __VA_ARGS__ })
void table_add_row(struct table *table, const struct cell *row);

/* Puts the largest of the column with this key first, and keeps at most @count rows. */
void table_rank(struct table *table, const char *key, size_t count);

/*
 * Prints and empties the table. In JSON it is an array, the value of @key in the page's object;
 * or, without a key, all that there is.
 */
void page_table(struct page *page, const char *key, const char *title, struct table *table);

/* These go only into JSON. The second takes a table's single row as keys of the page's object. */
void page_key(struct page *page, const char *key);
void page_values(struct page *page, struct table *table);
void page_end(struct page *page);

/* For the terminal alone. The format is ours, and its arguments must be printable. */
void page_line(struct page *page, const char *format, ...) PRINTF_LIKE(2, 3);

#endif
