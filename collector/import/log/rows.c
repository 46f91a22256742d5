// SPDX-License-Identifier: MIT
#include "import/log/rows.h"

#include <ctype.h>
#include <errno.h>
#include <iconv.h>
#include <stdarg.h>
#include <stdlib.h>
#if WITH_JANSSON
#include <jansson.h>
#endif

#include "base/escape.h"
#include "base/units.h"
#include "base/optional.h"

#define SEPARATORS ",;\t|"
#define MAX_TITLE_LINES 100
/* A byte of Windows-1252 can take three in UTF-8. */
#define TEXT_ROOM (3 * MAX_ROW_SIZE + MAX_CELLS)

int rows_fail(const struct rows *rows, const char *format, ...)
{
	char message[512], *remedy, *cause;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	remedy = strrchr(message, '\n');
	cause = printable(
		(struct text){ message, remedy ? (size_t)(remedy - message) : strlen(message) });
	pr_err("%s, line %lu: %s%s", rows->name, rows->line, cause, remedy ? remedy : "");
	free(cause);
	return -1;
}

struct heading heading_of(struct text name)
{
	static const struct {
		const char *name;
		enum role role;
	} known[] = {
		{ "time", ROLE_TIME },	       { "timestamp", ROLE_TIME }, { "ts", ROLE_TIME },
		{ "datetime", ROLE_TIME },     { "starttime", ROLE_TIME }, { "start", ROLE_TIME },
		{ "date", ROLE_DATE },	       { "name", ROLE_NAME },	   { "event", ROLE_NAME },
		{ "eventname", ROLE_NAME },    { "message", ROLE_NAME },   { "msg", ROLE_NAME },
		{ "duration", ROLE_DURATION }, { "dur", ROLE_DURATION },   { "track", ROLE_TRACK },
		{ "value", ROLE_VALUE },       { "flow", ROLE_FLOW },	   { "flowid", ROLE_FLOW },
	};
	static const struct {
		const char *name;
		uint64_t ns;
	} units[] = { { "", 0 },
		      { "utc", 0 },
		      { "ns", 1 },
		      { "us", 1000 },
		      { "µs", 1000 },
		      { "μs", 1000 },
		      { "ms", NS_PER_MS },
		      { "s", NS_PER_S },
		      { "sec", NS_PER_S },
		      { "secs", NS_PER_S },
		      { "seconds", NS_PER_S } };
	struct heading heading = { 0 };
	char letters[sizeof(heading.name)], *to = letters;

	copy_text(heading.name, sizeof(heading.name), name.start, name.size);
	for (const char *at = heading.name; *at; at++)
		if (isalnum((unsigned char)*at) || *at & 0x80)
			*to++ = (char)tolower((unsigned char)*at);
	*to = '\0';
	for (size_t i = 0; i < ARRAY_SIZE(known) && !heading.role; i++) {
		const size_t size = strlen(known[i].name),
			     unit_count = known[i].role == ROLE_TIME ||
							  known[i].role == ROLE_DURATION ?
						  ARRAY_SIZE(units) :
						  1;

		for (size_t unit = 0; unit < unit_count && !strncmp(letters, known[i].name, size);
		     unit++) {
			if (strcmp(letters + size, units[unit].name) != 0)
				continue;
			heading.role = known[i].role;
			heading.rank = (unsigned int)i;
			heading.unit = units[unit].ns;
		}
	}
	return heading;
}

/* Returns how many bytes it has written. What is left of the text is what it could not convert. */
static size_t convert(const char *encoding, struct text *text, char *to, size_t room)
{
	iconv_t converter = iconv_open("UTF-8", encoding);
	char *next = to;

	if (converter == (iconv_t)-1)
		return 0;
	iconv(converter, (char **)&text->start, &text->size, &next, &room);
	iconv_close(converter);
	return (size_t)(next - to);
}

/* The file is read twice, and in UTF-8. So a pipe, or UTF-16, is first copied. */
static int copy_as_utf8(struct rows *rows, size_t size, const char *encoding)
{
	FILE *copy = tmpfile();

	while (copy && size) {
		struct text text = { rows->raw, size };

		if (encoding)
			fwrite(rows->text, 1, convert(encoding, &text, rows->text, TEXT_ROOM),
			       copy);
		else
			text_skip(&text, fwrite(text.start, 1, size, copy));
		memmove(rows->raw, text.start, text.size);
		size = fread(rows->raw + text.size, 1, MAX_ROW_SIZE - text.size, rows->file);
		if (!size && text.size && encoding) {
			fclose(copy);
			return fail(
				"%s begins as UTF-16, and does not go on so.\nSave it as UTF-8.",
				rows->name);
		}
		size += size ? text.size : 0;
	}
	fclose(rows->file);
	rows->file = copy;
	if (!copy || fflush(copy) || ferror(copy))
		return fail("cannot keep a copy of %s: %s.\nMake room in /tmp.", rows->name,
			    strerror(errno));
	return 0;
}

void rows_rewind(struct rows *rows)
{
	char mark[3];

	if (fseek(rows->file, 0, SEEK_SET) ||
	    fread(mark, 1, sizeof(mark), rows->file) != sizeof(mark) ||
	    memcmp(mark, "\xef\xbb\xbf", sizeof(mark)) != 0)
		fseek(rows->file, 0, SEEK_SET);
	rows->next_line = 1;
	rows->separator = 0;
}

int rows_open(struct rows *rows, const char *path)
{
	const bool is_piped = !strcmp(path, "-");
	const char *encoding;
	size_t size;
	int first;

	*rows = (struct rows){
		.name = is_piped ? "standard input" : path,
		.file = is_piped ? stdin : fopen(path, "re"),
		.raw = xcalloc(MAX_ROW_SIZE + 1, 1),
		.text = xcalloc(TEXT_ROOM, 1),
	};
	if (!rows->file)
		return fail("cannot read %s: %s.\nGive an LTTng recording's folder, or a log.",
			    path, strerror(errno));
	size = fread(rows->raw, 1, MAX_ROW_SIZE, rows->file);
	encoding = !memcmp(rows->raw, "\xff\xfe", 2) ? "UTF-16LE" :
		   !memcmp(rows->raw, "\xfe\xff", 2) ? "UTF-16BE" :
						       NULL;
	if (!encoding && memchr(rows->raw, '\0', MIN(size, 4096)))
		return fail(
			"%s is not text.\nGive a log as CSV or JSON Lines, or an LTTng recording's folder. A trace needs no import.",
			rows->name);
	if ((encoding || fseek(rows->file, 0, SEEK_SET) || is_piped) &&
	    copy_as_utf8(rows, size, encoding))
		return -1;
	rows_rewind(rows);
	while (isspace(first = getc(rows->file)))
		;
	rows->is_json = first == '{';
	rows_rewind(rows);
	return rows->is_json ? check_is_built(LIBRARY_JANSSON, "importing JSON Lines") : 0;
}

void rows_close(struct rows *rows)
{
	if (rows->file)
		fclose(rows->file);
	free(rows->raw);
	free(rows->text);
}

/* Up to the end of a line, unless that is inside quotes. Returns 1 if there was one. */
static int read_record(struct rows *rows, struct text *record)
{
	bool is_quoted = false, at_start = true, was_closed = false;
	size_t size = 0;
	int byte;

	rows->line = rows->next_line;
	while ((byte = getc_unlocked(rows->file)) != EOF) {
		if (byte == '\r' && (byte = getc_unlocked(rows->file)) != '\n') {
			ungetc(byte, rows->file);
			byte = '\n';
		}
		rows->next_line += byte == '\n';
		if (byte == '\n' && !is_quoted)
			break;
		if (size == MAX_ROW_SIZE)
			return rows_fail(
				rows,
				"the row is longer than the limit of %s.\nLook for a quote that is not closed.",
				format_size(MAX_ROW_SIZE).text);
		rows->raw[size++] = (char)byte;
		if (byte == '"' && rows->separator && (is_quoted || at_start || was_closed))
			is_quoted = !is_quoted;
		was_closed = byte == '"' && !is_quoted && (size > 1 && !at_start);
		at_start = !is_quoted && (byte == rows->separator || (at_start && byte == ' '));
	}
	if (is_quoted)
		return rows_fail(rows,
				 "a quote is never closed.\nWrite a quote inside a cell twice.");
	*record = (struct text){ rows->raw, size };
	return byte != EOF || size;
}

/* A cell that is not UTF-8 was saved by a spreadsheet on Windows. */
static const char *keep_cell(struct rows *rows, struct text cell)
{
	char *start = rows->text + rows->text_size;
	size_t size;

	cell = text_trim(cell);
	size = MIN(cell.size, TEXT_ROOM - MAX_CELLS - rows->text_size);
	if (is_utf8(cell))
		memcpy(start, cell.start, size);
	else
		size = convert("WINDOWS-1252", &cell, start,
			       TEXT_ROOM - MAX_CELLS - rows->text_size);
	start[size] = '\0';
	rows->text_size = MIN(rows->text_size + size + 1, TEXT_ROOM - MAX_CELLS);
	return start;
}

/* It unquotes in place. Returns how many cells there are, up to the last that is not empty. */
static size_t split(struct rows *rows, struct text record, char separator)
{
	char *at = (char *)record.start, *end = at + record.size;
	size_t count = 0, filled = 0;

	rows->text_size = 0;
	for (; at <= end; at++, count++) {
		char *start, *to;
		bool is_quoted;

		while (at < end && *at == ' ')
			at++;
		is_quoted = at < end && *at == '"';
		start = to = at += is_quoted;
		for (; at < end && (is_quoted || *at != separator); at++) {
			if (is_quoted && *at == '"' && (at + 1 == end || at[1] != '"'))
				is_quoted = false;
			else
				*to++ = *(at += is_quoted && *at == '"');
		}
		if (count < MAX_CELLS)
			rows->row.cells[count] =
				keep_cell(rows, (struct text){ start, (size_t)(to - start) });
		filled = text_trim((struct text){ start, (size_t)(to - start) }).size ? count + 1 :
											filled;
	}
	for (; count < MAX_CELLS; count++)
		rows->row.cells[count] = "";
	return filled;
}

static bool take_header(struct rows *rows, struct text record)
{
	char *copy = xcalloc(record.size + 1, 1);
	struct row *row = &rows->row;

	for (const char *separator = SEPARATORS; *separator && !rows->separator; separator++) {
		bool has[ROLES] = { 0 };

		row->count = split(
			rows, (struct text){ memcpy(copy, record.start, record.size), record.size },
			*separator);
		for (size_t i = 0; i < MIN(row->count, MAX_CELLS); i++) {
			row->headings[i] = heading_of(text_of(row->cells[i]));
			has[row->headings[i].role] = true;
		}
		if ((has[ROLE_TIME] || has[ROLE_DATE]) && has[ROLE_NAME])
			rows->separator = *separator;
	}
	free(copy);
	return rows->separator;
}

static bool repeats_header(const struct row *row)
{
	for (size_t i = 0; i < row->count; i++)
		if (strncmp(row->cells[i], row->headings[i].name,
			    sizeof(row->headings[i].name) - 1) != 0)
			return false;
	return true;
}

/* Returns 0 for a line that is no row. */
static int take_csv(struct rows *rows, struct text record)
{
	size_t count;

	if (!rows->separator) {
		if (take_header(rows, record) && rows->row.count > MAX_CELLS)
			return rows_fail(
				rows,
				"there are more columns than the limit of %d.\nLeave some out.",
				MAX_CELLS);
		return 0;
	}
	if (text_starts_with(record, "#") && rows->row.headings[0].role != ROLE_NAME)
		return 0;
	count = split(rows, record, rows->separator);
	if (count > rows->row.count)
		return rows_fail(
			rows,
			"there are %zu cells, and the header has %zu.\nPut quotes around a cell that has a '%c' in it.",
			count, rows->row.count, rows->separator == '\t' ? ' ' : rows->separator);
	return count && !repeats_header(&rows->row);
}

#if WITH_JANSSON
static const char *keep_value(struct rows *rows, const json_t *value)
{
	char number[32], *dumped;
	const char *kept;

	if (json_is_string(value) || json_is_null(value))
		return keep_cell(rows,
				 text_of(json_is_null(value) ? "" : json_string_value(value)));
	/* With the fewest digits that mean the same, which are most likely those that were written. */
	for (int digits = 15; json_is_real(value); digits++) {
		snprintf(number, sizeof(number), "%.*g", digits, json_real_value(value));
		if (digits == 17 || strtod(number, NULL) == json_real_value(value))
			return keep_cell(rows, text_of(number));
	}
	dumped = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);
	kept = keep_cell(rows, text_of(dumped ? dumped : ""));
	free(dumped);
	return kept;
}

static int take_json(struct rows *rows, struct text record)
{
	struct row *row = &rows->row;
	json_t *object, *value;
	json_error_t error;
	const char *key;
	int result = 1;

	if (!text_trim(record).size)
		return 0;
	object = json_loadb(record.start, record.size, JSON_REJECT_DUPLICATES, &error);
	if (!json_is_object(object))
		result = rows_fail(
			rows, "%s.\n%s", object ? "this is no object" : error.text,
			!object && json_error_code(&error) == json_error_numeric_overflow ?
				"Put quotes around so large a number." :
				"Each line must be one JSON object. 'jq -c' writes them so.");
	else if (json_object_size(object) > MAX_CELLS)
		result = rows_fail(rows,
				   "there are more keys than the limit of %d.\nLeave some out.",
				   MAX_CELLS);
	row->count = rows->text_size = 0;
	json_object_foreach(result > 0 ? object : NULL, key, value) {
		row->headings[row->count] = heading_of(text_of(key));
		row->cells[row->count++] = keep_value(rows, value);
	}
	json_decref(object);
	return result;
}
#else
#define take_json(rows, record) (-1)
#endif

int rows_next(struct rows *rows)
{
	struct text record = { 0 };
	int result;

	while ((result = read_record(rows, &record)) > 0 &&
	       (rows->is_json || rows->separator || rows->line <= MAX_TITLE_LINES)) {
		result = rows->is_json ? take_json(rows, record) : take_csv(rows, record);
		if (result)
			return result;
	}
	if (result >= 0 && !rows->is_json && !rows->separator)
		return fail(
			"%s has no header with the columns time and name in its first %d lines.\n"
			"Add a line such as: time,name,duration,track,value,flow. For a JSON array, use: jq -c '.[]'",
			rows->name, MAX_TITLE_LINES);
	return result;
}
