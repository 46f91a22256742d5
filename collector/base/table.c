// SPDX-License-Identifier: MIT
/* Builds and sorts tables. */
#include "base/table.h"

#include <assert.h>
#include <stdlib.h>

static size_t row_size(const struct table *table)
{
	return table->column_count * sizeof(union cell);
}

void table_destroy(struct table *table)
{
	table_truncate(table, 0);
	free(table->cells);
}

void table_add_row(struct table *table, const union cell *cells, size_t count)
{
	union cell *row;

	assert(count == table->column_count && count <= MAX_COLUMNS);
	table->cells = make_room(table->cells, table->row_count, row_size(table));
	row = &table->cells[table->row_count++ * count];
	for (size_t i = 0; i < count; i++) {
		row[i] = cells[i];
		if (!column_has_texts(&table->columns[i]))
			continue;
		row[i].text = strdup(cells[i].text);
		if (!row[i].text)
			out_of_memory();
	}
}

int table_column(const struct table *table, const char *key)
{
	for (size_t i = 0; i < table->column_count; i++)
		if (!strcmp(table->columns[i].key, key))
			return (int)i;
	return -1;
}

/* The arguments of compare_rows(). qsort() cannot pass them, and older musl lacks qsort_r(). */
static const struct table *sorted_table;
static int sort_column;

static int compare_rows(const void *left, const void *right)
{
	const union cell *a = left, *b = right;
	int order = compare_u64(b[sort_column].number, a[sort_column].number);

	/* The other columns break a tie, so that the order never depends on a hash. */
	for (size_t i = 0; !order && i < sorted_table->column_count; i++) {
		if (column_has_texts(&sorted_table->columns[i]))
			order = strcmp(a[i].text, b[i].text);
		else
			order = compare_u64(a[i].number, b[i].number);
	}
	return order;
}

void table_sort(struct table *table, const char *key)
{
	sorted_table = table;
	sort_column = table_column(table, key);
	assert(sort_column >= 0);
	if (table->row_count)
		qsort(table->cells, table->row_count, row_size(table), compare_rows);
}

void table_truncate(struct table *table, size_t count)
{
	for (size_t row = count; row < table->row_count; row++)
		for (size_t i = 0; i < table->column_count; i++)
			if (column_has_texts(&table->columns[i]))
				free((void *)table_row(table, row)[i].text);
	table->row_count = MIN(table->row_count, count);
}
