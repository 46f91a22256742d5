/* SPDX-License-Identifier: MIT */
/* Shows a table on a terminal, or writes it as JSON. */
#ifndef BASE_TABLE_PRINT_H
#define BASE_TABLE_PRINT_H

#include "base/json.h"
#include "base/table.h"
#include "base/terminal.h"

/* Prints the headings and up to @max_rows rows. AS_TIME columns count from @origin. */
void table_print(const struct table *table, size_t max_rows, uint64_t origin);

/* Does the same to the stream @to, for a terminal that has @width columns. */
void table_write(FILE *to, size_t width, const struct table *table, size_t max_rows,
		 uint64_t origin);

/* Prints a line of printable @text, cut as a cell would be, but to no less than USUAL_WIDTH. */
void print_fitted_line(const char *text);

/* Adds the table to @parent as an array, with an object for each row. */
void table_put_json(const struct table *table, struct json *parent, const char *key);

/* Adds the cells of one row to @object, each under its column's key. */
void table_put_json_row(const struct table *table, size_t row, struct json *object);

#endif
