/* SPDX-License-Identifier: MIT */
/* A table of numbers and names, with typed columns. table_print.h shows one. */
#ifndef BASE_TABLE_H
#define BASE_TABLE_H

#include "base/text.h"

#define MAX_COLUMNS 24

/* What a column holds, and so how a terminal shows it. JSON always has the plain number. */
enum column_type {
	AS_TEXT,
	AS_FIGURE, /* printable text, such as "1.5 ms", that is aligned as a number and never cut */
	AS_COUNT, /* with commas */
	AS_ID, /* without commas */
	AS_SIGNED, /* an int64_t */
	AS_RATIO, /* in thousandths; JSON has the fraction */
	AS_MS, /* nanoseconds, shown as milliseconds */
	AS_US, /* nanoseconds, shown as microseconds */
	AS_SHARE, /* shown as a percentage of the table's ->share_of */
	AS_TIME, /* on the trace's clock, shown as seconds from its start; 0 means none */
	AS_FLAG,
};

struct column {
	const char *heading; /* on a terminal; NULL if the column is only in JSON */
	const char *key; /* its name in JSON and for table_column() */
	enum column_type type;
};

static inline bool column_has_texts(const struct column *column)
{
	return column->type == AS_TEXT || column->type == AS_FIGURE;
}

/* The column's type tells which member is in use. */
union cell {
	uint64_t number;
	const char *text;
};

#define NUMBER(value) ((union cell){ .number = (uint64_t)(value) })
#define TEXT(string) ((union cell){ .text = (string) })

struct table {
	const struct column *columns;
	size_t column_count;
	union cell *cells; /* row after row; the table owns their texts */
	size_t row_count;
	uint64_t share_of; /* what counts as 100% in an AS_SHARE column */
};

/* An empty table with the columns in the static array @list. table_destroy() frees its rows. */
#define TABLE(list) ((struct table){ .columns = (list), .column_count = ARRAY_SIZE(list) })
void table_destroy(struct table *table);

/* Appends a row of @count cells, one for each column. Texts are copied. */
void table_add_row(struct table *table, const union cell *cells, size_t count);

/* Does the same with cells as its arguments: table_add(table, NUMBER(tid), TEXT(name)). */
#define table_add(table, ...)                                     \
	table_add_row(table, (const union cell[]){ __VA_ARGS__ }, \
		      ARRAY_SIZE(((const union cell[]){ __VA_ARGS__ })))

/* Returns the index of the column called @key, or -1 if there is none. */
int table_column(const struct table *table, const char *key);

/* Returns the cells of a row, indexed by column. They are valid until the table changes. */
static inline const union cell *table_row(const struct table *table, size_t row)
{
	return &table->cells[row * table->column_count];
}

/* Sorts the rows by the numeric column @key, the largest first. */
void table_sort(struct table *table, const char *key);

/* Drops all but the first @count rows. */
void table_truncate(struct table *table, size_t count);

#endif
