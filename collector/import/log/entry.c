// SPDX-License-Identifier: MIT
/*
 * Parses the cells that have a role. Where a cell could mean two things it stops with an error, or
 * warns of what it has assumed. Unless noted, a function returns 0, or -1 after printing why.
 */
#include "import/log/entry.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/units.h"

#define MIN_EPOCH_NS ((int64_t)(MIN_EPOCH_S * NS_PER_S))
/* A whole number is taken for a date only if some unit puts it between 2000 and 2100. */
#define MIN_DATE_S 946684800.0
#define MAX_DATE_S 4102444800.0
#define NS_PER_YEAR ((int64_t)NS_PER_S * 3600 * 24 * 365)
#define MAX_TIME (INT64_MAX / 2)
#define NO_COLUMN MAX_CELLS

/* The cell that has a role in the current row. */
struct cell {
	const char *text; /* "" if no column has that role */
	uint64_t unit; /* from its heading, or 0 */
	bool is_utc; /* by its heading */
};

/* The start of a cell, parsed as a number. */
struct number {
	bool is_valid;
	struct decimal decimal;
	const char *rest; /* what follows it, such as a unit */
};

/* Returns whether @text is one of the ways in which people and spreadsheets write "nothing". */
static bool is_blank(const char *text)
{
	static const char *const blanks[] = {
		"", "-", "[Nn]/[Aa]", "#N/A", "NA", "[Nn][Aa][Nn]", "null", "NULL", "None", NULL
	};

	/* Most cells are numbers, and need not be matched against each pattern. */
	return !isdigit((unsigned char)*text) && matches_any(text, blanks);
}

/* Fails only for an ambiguous number. @what names the cell in the message. */
static int read_number(struct entry_reader *reader, const char *what, const char *text,
		       struct number *number)
{
	/* Spreadsheets separate cells by semicolons where the decimal mark is a comma. */
	const enum parse_result result = parse_decimal(text, reader->rows.separator == ';',
						       &number->decimal, &number->rest);
	const bool has_comma = strchr(text, ',');

	number->is_valid = result != PARSE_INVALID;
	if (result == PARSE_OK && has_comma && number->decimal.exponent < 0 && !*number->rest)
		reader->has_decimal_commas = true;
	/* A point is taken as the decimal mark, until the log has shown that it uses commas. */
	if (result == PARSE_AMBIGUOUS && (has_comma || reader->has_decimal_commas))
		return log_file_fail(
			&reader->rows.file,
			"in the %s '%.40s', the %s may be a decimal mark or may group thousands.\n"
			"Write it without a mark between thousands, or with other than three decimals.",
			what, text, has_comma ? "comma" : "point");
	return 0;
}

/* Returns the unit of a time whose heading has none, or 0 if it is not known. */
static uint64_t infer_time_unit(struct entry_reader *reader, struct decimal decimal)
{
	const struct log_file *file = &reader->rows.file;
	double time = decimal_to_double(decimal);
	uint64_t unit = NS_PER_S;

	if (reader->counts_ns)
		return 1;
	if (time < MIN_EPOCH_S)
		return NS_PER_S;
	while (time >= MIN_EPOCH_S * 1000 && unit > 1) {
		time /= 1000;
		unit /= 1000;
	}
	if (decimal.exponent || (time >= MIN_DATE_S && time < MAX_DATE_S))
		return unit;
	if (reader->time_unit)
		return 0;
	pr_warn("%s, line %lu: the time is no date, so it is taken as nanoseconds, such as those since boot. For another unit, name it in the header, as in time_us.",
		file->name, file->line);
	reader->counts_ns = true;
	return 1;
}

/* A count since boot can look like a date by chance, but is then mostly in the future. */
static void check_inferred_date(struct entry_reader *reader, int64_t time)
{
	const struct log_file *file = &reader->rows.file;

	if (time < (int64_t)read_clock(CLOCK_REALTIME) + NS_PER_YEAR)
		return;
	pr_warn("%s, line %lu: the time is taken as a date, but that is in the future. If it counts from boot, name its unit in the header, as in time_ns.",
		file->name, file->line);
}

static int read_numeric_time(struct entry_reader *reader, struct cell cell, struct decimal decimal,
			     int64_t *time)
{
	struct log_file *file = &reader->rows.file;
	const bool is_inferred = !cell.unit;

	if (is_inferred)
		cell.unit = infer_time_unit(reader, decimal);
	if (!cell.unit || !decimal_to_int(decimal, cell.unit, time) || *time < 0 ||
	    *time > MAX_TIME)
		return log_file_fail(
			file,
			"the time '%.40s' is out of range.\nGive one from 1970 to 2100. Name its unit in the header, as in time_ms.",
			cell.text);
	/* A spreadsheet shows a long number as 1.7068E+09, and saves it so. */
	if (decimal.exponent > 0 && *time >= MIN_EPOCH_NS && strpbrk(cell.text, "eE") &&
	    !file->is_json)
		return log_file_fail(
			file,
			"the time '%.40s' has lost its last digits.\nIn the spreadsheet, format that column as a plain number.",
			cell.text);
	if (is_inferred && !reader->time_unit)
		check_inferred_date(reader, *time);
	if (!reader->time_unit)
		reader->time_unit = cell.unit;
	return 0;
}

static int read_date(struct entry_reader *reader, struct cell cell, int64_t *time)
{
	struct date_style style = { reader->date_order, cell.is_utc };
	struct log_file *file = &reader->rows.file;
	const char *text = cell.text;
	bool has_zone = false;
	const enum parse_result result = parse_date(text, &style, time, &has_zone);

	if (result == PARSE_OK)
		reader->date_order = style.order;
	if (result == PARSE_AMBIGUOUS && !reader->guessed_line) {
		reader->guessed_line = file->line;
		copy_text(reader->guessed_date, sizeof(reader->guessed_date), text, SIZE_MAX);
	}
	if (result == PARSE_INVALID)
		return log_file_fail(
			file,
			"'%.40s' is not a time.\nGive a number from the epoch, or a date such as 2024-02-01T13:45:00.25Z.",
			text);
	if (!has_zone && !reader->warned_of_zone) {
		pr_warn("%s, line %lu: the time has no zone, so it is taken as this machine's. For another, set TZ.",
			file->name, file->line);
		reader->warned_of_zone = true;
	}
	if (*time < 0)
		return log_file_fail(file, "'%.40s' is before 1970.\nCheck its zone.", text);
	return 0;
}

static int read_time(struct entry_reader *reader, struct cell cell, int64_t *time)
{
	struct number number;

	if (read_number(reader, "time", cell.text, &number))
		return -1;
	if (number.is_valid && !*number.rest)
		return read_numeric_time(reader, cell, number.decimal, time);
	return read_date(reader, cell, time);
}

static const char *unit_name(uint64_t unit)
{
	switch (unit) {
	case NS_PER_S:
		return "s";
	case NS_PER_MS:
		return "ms";
	case 1:
		return "ns";
	default:
		return "us";
	}
}

/* Returns the unit of a duration that has none in its cell or in its heading. */
static uint64_t infer_duration_unit(struct entry_reader *reader)
{
	uint64_t unit = NS_PER_S;

	if (reader->given_unit)
		return reader->given_unit;
	if (reader->time_unit)
		unit = reader->time_unit;
	if (!reader->warned_of_unit)
		pr_warn("%s, line %lu: the duration has no unit, so it is taken as %s. For another, give --unit.",
			reader->rows.file.name, reader->rows.file.line, unit_name(unit));
	reader->warned_of_unit = true;
	return unit;
}

/* Returns the nanoseconds in the unit @text, or 0. A cell may have any unit that a heading may. */
static uint64_t parse_unit(const char *text)
{
	char *name = xasprintf("duration %.20s", text);
	const uint64_t unit = heading_of(text_of(name)).unit;

	free(name);
	return unit;
}

static int read_duration(struct entry_reader *reader, struct cell cell, struct entry *entry)
{
	struct number number;
	uint64_t ns;

	if (read_number(reader, "duration", cell.text, &number))
		return -1;
	if (number.is_valid && *number.rest) {
		cell.unit = parse_unit(number.rest);
		/* It may be as on our command line, such as "1m30s". */
		if (!cell.unit && parse_duration(cell.text, &ns) && ns < MAX_TIME) {
			entry->duration = (int64_t)ns;
			return 0;
		}
	} else if (number.is_valid && !cell.unit) {
		cell.unit = infer_duration_unit(reader);
	}
	if (!number.is_valid || !cell.unit ||
	    !decimal_to_int(number.decimal, cell.unit, &entry->duration) || entry->duration < 0 ||
	    entry->duration > MAX_TIME - entry->time)
		return log_file_fail(&reader->rows.file,
				     "'%.40s' is not a duration.\nGive one such as 0.25 or 250ms.",
				     cell.text);
	return 0;
}

static int read_end(struct entry_reader *reader, struct cell cell, struct entry *entry)
{
	int64_t end = 0;

	if (read_time(reader, cell, &end))
		return -1;
	if (end < entry->time)
		return log_file_fail(&reader->rows.file,
				     "the end '%.40s' is before the start.\nGive both in one way.",
				     cell.text);
	entry->duration = end - entry->time;
	return 0;
}

/* Sets @value to an integer if the number is whole and fits, and otherwise to a double. */
static void set_number(struct annotation *value, struct decimal decimal)
{
	while (decimal.exponent < 0 && decimal.digits % 10 == 0) {
		decimal.digits /= 10;
		decimal.exponent++;
	}
	if (decimal.exponent >= 0 && decimal_to_int(decimal, 1, &value->number)) {
		value->kind = VALUE_INT;
	} else {
		value->kind = VALUE_DOUBLE;
		value->real = decimal_to_double(decimal);
	}
}

static struct annotation text_annotation(const char *name, const char *text)
{
	return (struct annotation){ .name.text = text_of(name),
				    .kind = VALUE_STRING,
				    .value.text = text_of(text) };
}

/* Sets @value to a number, or else to the text itself. */
static int read_value(struct entry_reader *reader, const char *text, struct annotation *value)
{
	struct number number;

	if (read_number(reader, "value", text, &number))
		return -1;
	if (number.is_valid && (!*number.rest || !strcmp(number.rest, "%"))) {
		*value = (struct annotation){ .name.text = text_of("value") };
		set_number(value, number.decimal);
		return 0;
	}
	if (!reader->warned_of_text)
		pr_warn("%s, line %lu: the value is no number, so it is kept as text and makes no counter.",
			reader->rows.file.name, reader->rows.file.line);
	reader->warned_of_text = true;
	*value = text_annotation("value", text);
	return 0;
}

/* Returns whether @text is an id such as markers have. A spreadsheet may have added ".0" to it. */
static bool parse_flow_id(const char *text, uint64_t *id)
{
	int base = 10;
	char *end;

	if (text[0] == '0' && tolower((unsigned char)text[1]) == 'x')
		base = 16;
	errno = 0;
	*id = strtoull(text, &end, base);
	return !errno && end != text && (!*end || !strcmp(end, ".0") || !strcmp(end, ",0"));
}

/* A number joins the markers with that id. Any other text joins the rows that have the same. */
static void read_flow(struct track_event *te, const char *text)
{
	te->has_flow = true;
	if (!parse_flow_id(text, &te->flow)) {
		te->flow = text_hash(text_of(text), 0) >> 1;
		track_event_add(te, text_annotation("flow_name", text));
	}
	track_event_add_int(te, STR_FLOW, (int64_t)te->flow);
}

/* Sets each of the @columns to the index of the best column for that role, or to NO_COLUMN. */
static int choose_columns(struct rows *rows, size_t columns[ROLES])
{
	const struct heading *headings = rows->row.headings;

	for (enum role role = 0; role < ROLES; role++)
		columns[role] = NO_COLUMN;
	for (size_t i = 0; i < rows->row.count; i++) {
		size_t *best = &columns[headings[i].role];

		if (headings[i].role == ROLE_OTHER)
			continue;
		if (*best == NO_COLUMN || headings[i].rank < headings[*best].rank)
			*best = i;
		else if (headings[i].rank == headings[*best].rank)
			return log_file_fail(&rows->file,
					     "both '%s' and '%s' are there.\nRename one of them.",
					     headings[*best].name, headings[i].name);
	}
	/* Beside any other time than a start, an end may be the end of anything. */
	if (columns[ROLE_DURATION] != NO_COLUMN || columns[ROLE_TIME] == NO_COLUMN ||
	    !headings[columns[ROLE_TIME]].is_start)
		columns[ROLE_END] = NO_COLUMN;
	return 0;
}

/* Finds the cell for each role, and adds the row's other cells to @te as annotations. */
static int assign_roles(struct rows *rows, struct cell cells[ROLES], struct track_event *te)
{
	const struct row *row = &rows->row;
	size_t columns[ROLES];

	if (choose_columns(rows, columns))
		return -1;
	for (enum role role = 0; role < ROLES; role++)
		cells[role] = (struct cell){ .text = "" };
	for (size_t i = 0; i < row->count; i++) {
		const struct heading *heading = &row->headings[i];

		if (columns[heading->role] == i)
			cells[heading->role] = (struct cell){ row->cells[i], heading->unit,
							      heading->is_utc };
		else if (*row->cells[i] && *heading->name)
			track_event_add(te, text_annotation(heading->name, row->cells[i]));
	}
	return 0;
}

/* Returns the row's whole time. A date and a time of day are joined in @joined. */
static const char *join_date(const char *date, const char *time, char *joined, size_t room)
{
	const bool is_time_of_day = strspn(time, "0123456789") <= 2 && strchr(time, ':');

	if (*date && !*time)
		snprintf(joined, room, "%.60s", date);
	else if (*date && is_time_of_day)
		snprintf(joined, room, "%.60s %.60s", date, time);
	else
		return time;
	return joined;
}

static int read_entry(struct entry_reader *reader, struct entry *entry)
{
	struct track_event *te = &entry->te;
	struct cell cells[ROLES];
	char joined[128];
	bool has_value;

	track_event_init(te, TE_INSTANT, text_of(""));
	if (assign_roles(&reader->rows, cells, te))
		return -1;
	cells[ROLE_TIME].is_utc |= cells[ROLE_DATE].is_utc;
	cells[ROLE_TIME].text = join_date(cells[ROLE_DATE].text, cells[ROLE_TIME].text, joined,
					  sizeof(joined));
	if (!*cells[ROLE_TIME].text || !*cells[ROLE_NAME].text)
		return log_file_fail(&reader->rows.file,
				     "there is no %s.\nEvery row needs a time and a name.",
				     *cells[ROLE_TIME].text ? "name" : "time");
	te->name.text = text_of(cells[ROLE_NAME].text);
	te->category = STR_MARKER;

	if (read_time(reader, cells[ROLE_TIME], &entry->time))
		return -1;
	/* If no time has been a number, this one is a date. */
	entry->is_from_epoch = entry->time >= MIN_EPOCH_NS || !reader->time_unit;

	entry->duration = 0;
	if (!is_blank(cells[ROLE_DURATION].text)) {
		if (read_duration(reader, cells[ROLE_DURATION], entry))
			return -1;
		te->type = TE_SLICE_BEGIN;
	}
	if (!is_blank(cells[ROLE_END].text)) {
		struct cell end = cells[ROLE_END];

		/* "start_ms,end" and "Start (UTC),End" give the unit or the zone of both. */
		if (!end.unit)
			end.unit = cells[ROLE_TIME].unit;
		end.is_utc |= cells[ROLE_TIME].is_utc;
		end.text = join_date(cells[ROLE_DATE].text, end.text, joined, sizeof(joined));
		if (read_end(reader, end, entry))
			return -1;
		te->type = TE_SLICE_BEGIN;
	}
	entry->track = "";
	if (!is_blank(cells[ROLE_TRACK].text))
		entry->track = cells[ROLE_TRACK].text;
	if (!is_blank(cells[ROLE_FLOW].text))
		read_flow(te, cells[ROLE_FLOW].text);

	has_value = !is_blank(cells[ROLE_VALUE].text);
	if (has_value && read_value(reader, cells[ROLE_VALUE].text, &te->value))
		return -1;
	/* A counter can hold neither text, a duration nor a flow. */
	if (has_value && te->value.kind != VALUE_STRING && te->type == TE_INSTANT && !te->has_flow)
		te->type = TE_COUNTER;
	else if (has_value)
		track_event_add(te, te->value);
	return 0;
}

int entry_next(struct entry_reader *reader, struct entry *entry)
{
	const int result = rows_next(&reader->rows);

	if (result > 0 && read_entry(reader, entry))
		return -1;
	return result;
}
