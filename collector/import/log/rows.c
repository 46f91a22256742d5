// SPDX-License-Identifier: MIT
/* Splits each record of a log into cells, as CSV or as a JSON object. */
#include "import/log/rows.h"

#include <ctype.h>
#include <float.h>
#include <stdlib.h>
#if WITH_JANSSON
#include <jansson.h>
#endif

#define SEPARATORS ",;\t|"
#define MAX_TITLE_LINES 100

/*
 * Takes the CSV cell at *@position, and leaves that at the cell's separator, or at @end. Returns
 * the cell without its quotes, which it removes in place.
 */
static struct text take_cell(char **position, const char *end, char separator)
{
	char *at = *position, *start, *to;
	bool is_quoted = false;

	while (at < end && *at == ' ')
		at++;
	if (at < end && *at == '"') {
		is_quoted = true;
		at++;
	}
	start = to = at;
	for (; at < end && (is_quoted || *at != separator); at++) {
		if (is_quoted && *at == '"') {
			if (at + 1 == end || at[1] != '"') {
				is_quoted = false;
				continue;
			}
			at++; /* "" is an escaped quote */
		}
		*to++ = *at;
	}
	*position = at;
	return (struct text){ start, (size_t)(to - start) };
}

/*
 * Fills in the row's cells from the @size bytes of @record, which it overwrites. Returns their
 * number without the empty ones at the end. That may be more than MAX_CELLS.
 */
static size_t split_csv(struct rows *rows, char *record, size_t size, char separator)
{
	size_t count = 0, filled = 0;

	log_file_drop_cells(&rows->file);
	for (char *at = record; at <= record + size; at++) {
		const struct text cell = take_cell(&at, record + size, separator);

		if (count < MAX_CELLS)
			rows->row.cells[count] = log_file_keep_cell(&rows->file, cell);
		count++;
		if (text_trim(cell).size)
			filled = count;
	}
	for (; count < MAX_CELLS; count++)
		rows->row.cells[count] = "";
	return filled;
}

/* Takes @record as the header, if some separator splits it into a time and a name among others. */
static int try_header(struct rows *rows, struct text record)
{
	char *copy = xcalloc(record.size + 1, 1);
	struct row *row = &rows->row;

	for (const char *separator = SEPARATORS; *separator && !rows->separator; separator++) {
		bool has[ROLES] = { 0 };

		memcpy(copy, record.start, record.size);
		row->count = split_csv(rows, copy, record.size, *separator);
		for (size_t i = 0; i < MIN(row->count, MAX_CELLS); i++) {
			row->headings[i] = heading_of(text_of(row->cells[i]));
			has[row->headings[i].role] = true;
		}
		if ((has[ROLE_TIME] || has[ROLE_DATE]) && has[ROLE_NAME])
			rows->separator = *separator;
	}
	free(copy);
	if (rows->separator && row->count > MAX_CELLS)
		return log_file_fail(
			&rows->file,
			"there are more columns than the limit of %d.\nLeave some out.", MAX_CELLS);
	return 0;
}

/* Logs that were joined with cat have a header for each part. */
static bool repeats_header(const struct row *row)
{
	for (size_t i = 0; i < row->count; i++)
		if (strncmp(row->cells[i], row->headings[i].name,
			    sizeof(row->headings[i].name) - 1) != 0)
			return false;
	return true;
}

/* Returns whether the line of @row, which starts with '#', is a row and not a comment. */
static bool is_row_with_hash(const struct row *row)
{
	for (size_t i = 0; i < row->count; i++) {
		const enum role role = row->headings[i].role;

		if ((role == ROLE_TIME || role == ROLE_DATE) && isdigit((uint8_t)row->cells[i][0]))
			return true;
	}
	return false;
}

static bool has_separator(struct text record)
{
	for (const char *separator = SEPARATORS; *separator; separator++)
		if (memchr(record.start, *separator, record.size))
			return true;
	return false;
}

static int take_title_or_header(struct rows *rows, struct text record)
{
	const int result = try_header(rows, record);

	if (!rows->separator && has_separator(record) && isdigit((uint8_t)record.start[0]))
		log_file_warn(&rows->file, WARNING_SKIPPED, rows->file.line,
			      "this is above the header, so it is left out.");
	return result;
}

/* Returns 1 for a row; 0 for a title, a header, a comment or an empty line; or -1. */
static int take_csv(struct rows *rows, struct text record)
{
	const bool has_hash = text_starts_with(record, "#");
	size_t count;

	if (!rows->separator)
		return take_title_or_header(rows, record);
	count = split_csv(rows, (char *)record.start, record.size, rows->separator);
	if (has_hash && !is_row_with_hash(&rows->row)) {
		if (count > 1)
			log_file_warn(&rows->file, WARNING_SKIPPED, rows->file.line,
				      "this starts with '#', so it is left out as a comment.");
		return 0;
	}
	if (count > rows->row.count)
		return log_file_fail(
			&rows->file,
			"there are %zu cells, and the header has %zu.\nPut quotes around a cell that has a '%c' in it.",
			count, rows->row.count, rows->separator == '\t' ? ' ' : rows->separator);
	if (!count || repeats_header(&rows->row))
		return 0;
	return 1;
}

#if WITH_JANSSON
/* jansson keeps no number's text. The fewest digits that give its value are most likely that. */
static const char *keep_real(struct log_file *file, double real)
{
	char text[32];

	for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
		snprintf(text, sizeof(text), "%.*g", digits, real);
		if (strtod(text, NULL) == real)
			break;
	}
	return log_file_keep_cell(file, text_of(text));
}

/* Returns a JSON value as a cell. An array or an object stays JSON. */
static const char *keep_value(struct log_file *file, const json_t *value)
{
	const char *cell = "";
	char *dumped;

	if (json_is_null(value))
		return "";
	if (json_is_string(value))
		return log_file_keep_cell(file, text_of(json_string_value(value)));
	if (json_is_real(value))
		return keep_real(file, json_real_value(value));
	dumped = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);
	if (dumped)
		cell = log_file_keep_cell(file, text_of(dumped));
	free(dumped);
	return cell;
}

#define JSON_LINES_REMEDY "Each line must be one JSON object. 'jq -c' writes them so."

static int take_object(struct rows *rows, json_t *object)
{
	struct row *row = &rows->row;
	const char *key;
	json_t *value;

	if (!json_is_object(object))
		return log_file_fail(&rows->file, "this is no object.\n" JSON_LINES_REMEDY);
	if (json_object_size(object) > MAX_CELLS)
		return log_file_fail(&rows->file,
				     "there are more keys than the limit of %d.\nLeave some out.",
				     MAX_CELLS);
	log_file_drop_cells(&rows->file);
	row->count = 0;
	json_object_foreach(object, key, value) {
		row->headings[row->count] = heading_of(text_of(key));
		row->cells[row->count] = keep_value(&rows->file, value);
		/* Beside a "message", Elastic's logs have an "event" that is an object. */
		if (json_is_object(value) || json_is_array(value) || json_is_null(value))
			row->headings[row->count].role = ROLE_OTHER;
		row->count++;
	}
	return 1;
}

/* Returns 1 for a row, 0 for an empty line, or -1. */
static int take_json(struct rows *rows, struct text record)
{
	json_error_t error;
	json_t *object;
	int result;

	if (!text_trim(record).size)
		return 0;
	object = json_loadb(record.start, record.size, JSON_REJECT_DUPLICATES, &error);
	if (!object && json_error_code(&error) == json_error_numeric_overflow)
		return log_file_fail(&rows->file, "%s.\nPut quotes around so large a number.",
				     error.text);
	if (!object && json_error_code(&error) == json_error_invalid_utf8)
		return log_file_fail(&rows->file, "%s.\nGive the log's --encoding.", error.text);
	if (!object)
		return log_file_fail(&rows->file, "%s.\n" JSON_LINES_REMEDY, error.text);
	result = take_object(rows, object);
	json_decref(object);
	return result;
}
#else
/* Without jansson, log_file_open() has refused JSON Lines. */
#define take_json(rows, record) (-1)
#endif

void rows_rewind(struct rows *rows)
{
	log_file_rewind(&rows->file);
	rows->separator = 0;
}

int rows_next(struct rows *rows)
{
	for (;;) {
		const bool needs_header = !rows->file.is_json && !rows->separator;
		struct text record = { 0 };
		int result = log_file_next(&rows->file, rows->separator, &record);

		if (result < 0)
			return -1;
		if (needs_header && (!result || rows->file.line > MAX_TITLE_LINES))
			return fail(
				"%s has no header with the columns time and name in its first %d lines.\n"
				"Add a line such as: time,name,duration,track,value,flow. For a JSON array, use: jq -c '.[]'",
				rows->file.name, MAX_TITLE_LINES);
		if (!result)
			return 0;

		if (rows->file.is_json)
			result = take_json(rows, record);
		else
			result = take_csv(rows, record);
		if (result)
			return result;
	}
}
