// SPDX-License-Identifier: MIT
/* A log's rows as slices, instants, counters and flows. All are checked before any is written. */
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/units.h"
#include "import/log/cells.h"
#include "import/import.h"
#include "import/log/rows.h"
#include "perfetto/trace_info.h"
#include "perfetto/track_events.h"

/* From 1973 on. A smaller number is no date, whatever its unit. */
#define LEAST_EPOCH_S 1e8
#define MAX_TIME (INT64_MAX / 2)
#define MAX_LANES 4096
#define AMBIGUOUS_REMEDY \
	"\nWrite it without a mark between thousands, or with other than three decimals."

struct entry {
	int64_t time;
	int64_t duration; /* -1 if there is none */
	const char *track;
	struct track_event te;
};

struct lane {
	uint64_t uuid;
	int64_t first;
	int64_t last;
};

struct log_track {
	struct lane *lanes;
	size_t count;
};

struct log {
	struct rows rows;
	uint64_t given_unit;
	uint64_t time_unit; /* of the first row, if that is a number */
	bool has_wall_clock;
	bool has_decimal_commas; /* in a row so far */
	bool has_said_zone, has_said_text, has_said_unit;
	int64_t start, end;
	uint64_t counts[TE_COUNTER + 1];
	struct entry entry;

	bool is_writing;
	struct output output;
	struct tracks tracks;
	uint64_t group;
	struct map by_name;
};

/* What people and spreadsheets put for nothing. */
static bool is_blank(const char *cell)
{
	static const char *const blanks[] = {
		"", "-", "[Nn]/[Aa]", "#N/A", "NA", "[Nn][Aa][Nn]", "null", "NULL", "None", NULL
	};

	return !isdigit((unsigned char)*cell) && matches_any(cell, blanks);
}

static int read_number(struct log *log, const char *what, const char *text, struct decimal *decimal,
		       const char **rest)
{
	const enum reading reading = read_decimal(text, log->rows.separator == ';', decimal, rest);

	log->has_decimal_commas |= reading == READING_GOOD && decimal->exponent < 0 && !**rest &&
				   strchr(text, ',');
	if (reading == READING_AMBIGUOUS && strchr(text, ','))
		return rows_fail(
			&log->rows,
			"in the %s '%.40s', the comma may be a decimal mark or may group thousands." AMBIGUOUS_REMEDY,
			what, text);
	if (reading == READING_AMBIGUOUS && log->has_decimal_commas)
		return rows_fail(
			&log->rows,
			"in the %s '%.40s', the point may be a decimal mark or may group thousands." AMBIGUOUS_REMEDY,
			what, text);
	return reading != READING_BAD;
}

static uint64_t unit_of_epoch(double time)
{
	uint64_t unit = NS_PER_S;

	while (time >= LEAST_EPOCH_S * 1000 && unit > 1) {
		time /= 1000;
		unit /= 1000;
	}
	return unit;
}

static int read_numeric_time(struct log *log, const char *text, struct decimal decimal,
			     uint64_t unit)
{
	const bool is_first = !log->time_unit;

	unit = unit ? unit :
	       log->given_unit && decimal_real(decimal) < LEAST_EPOCH_S ?
		      log->given_unit :
		      unit_of_epoch(decimal_real(decimal));
	if (!decimal_scaled(decimal, unit, &log->entry.time) || log->entry.time < 0 ||
	    log->entry.time > MAX_TIME)
		return rows_fail(
			&log->rows,
			"the time '%.40s' is out of range.\nGive one from 1970 to 2100. Name its unit in the header, as in time_ms.",
			text);
	if (decimal.exponent > 0 && log->entry.time >= (int64_t)(LEAST_EPOCH_S * NS_PER_S) &&
	    strpbrk(text, "eE") && !log->rows.is_json)
		return rows_fail(
			&log->rows,
			"the time '%.40s' has lost its last digits.\nIn the spreadsheet, format that column as a plain number.",
			text);
	if (is_first)
		log->time_unit = unit;
	return 0;
}

static int read_time(struct log *log, const char *text, uint64_t unit)
{
	const struct rows *rows = &log->rows;
	struct decimal decimal;
	const char *rest;
	bool has_zone;
	const int is_number = read_number(log, "time", text, &decimal, &rest);

	if (is_number < 0)
		return -1;
	if (is_number && !*rest)
		return read_numeric_time(log, text, decimal, unit);
	switch (read_date(text, &log->entry.time, &has_zone)) {
	case READING_AMBIGUOUS:
		return rows_fail(
			rows,
			"in '%.40s', the day and the month could be either way round.\nWrite the year first, as in 2024-02-01 13:45:00.",
			text);
	case READING_BAD:
		return rows_fail(
			rows,
			"'%.40s' is not a time.\nGive a number from the epoch, or a date such as 2024-02-01T13:45:00.25Z.",
			text);
	default:
		if (!has_zone && !log->has_said_zone)
			pr_warn("%s, line %lu: the time has no zone, so it is taken as this machine's. For another, set TZ.",
				rows->name, rows->line);
		log->has_said_zone |= !has_zone;
		return log->entry.time < 0 ?
			       rows_fail(rows, "'%.40s' is before 1970.\nCheck its zone.", text) :
			       0;
	}
}

static int read_duration(struct log *log, const char *text, uint64_t unit)
{
	struct decimal decimal;
	const char *rest;
	const int is_number = read_number(log, "duration", text, &decimal, &rest);
	uint64_t ns;

	if (is_number < 0)
		return -1;
	if (is_number && *rest) {
		char *heading = xasprintf("duration %.20s", rest);

		unit = heading_of(text_of(heading)).unit;
		free(heading);
		if (!unit && parse_duration(text, &ns) && ns < MAX_TIME) {
			log->entry.duration = (int64_t)ns;
			return 0;
		}
	} else if (is_number && !unit) {
		unit = log->given_unit ? log->given_unit :
		       log->time_unit  ? log->time_unit :
					 NS_PER_S;
		if (!log->given_unit && !log->has_said_unit)
			pr_warn("%s, line %lu: the duration has no unit, so it is taken as %s. For another, give --unit.",
				log->rows.name, log->rows.line,
				unit == NS_PER_S  ? "s" :
				unit == NS_PER_MS ? "ms" :
				unit == 1	  ? "ns" :
						    "us");
		log->has_said_unit = true;
	}
	if (!is_number || !unit || !decimal_scaled(decimal, unit, &log->entry.duration) ||
	    log->entry.duration < 0 || log->entry.duration > MAX_TIME - log->entry.time)
		return rows_fail(&log->rows,
				 "'%.40s' is not a duration.\nGive one such as 0.25 or 250ms.",
				 text);
	return 0;
}

/* Returns 0 if it is no number. */
static int read_value(struct log *log, const char *text, struct annotation *annotation)
{
	struct decimal decimal;
	const char *rest;
	const int is_number = read_number(log, "value", text, &decimal, &rest);

	if (is_number <= 0 || (*rest && strcmp(rest, "%") != 0))
		return MIN(is_number, 0);
	while (decimal.exponent < 0 && decimal.digits % 10 == 0) {
		decimal.digits /= 10;
		decimal.exponent++;
	}
	annotation->kind = decimal.exponent >= 0 &&
					   decimal_scaled(decimal, 1, &annotation->number) ?
				   VALUE_INT :
				   VALUE_DOUBLE;
	if (annotation->kind == VALUE_DOUBLE)
		annotation->real = decimal_real(decimal);
	return 1;
}

/* A number is the id that markers have. Any other text joins only its like. */
static void read_flow(struct track_event *te, const char *text)
{
	const bool is_hex = text[0] == '0' && (text[1] == 'x' || text[1] == 'X');
	char *end;

	errno = 0;
	te->has_flow = true;
	te->flow = strtoull(text, &end, is_hex ? 16 : 10);
	if (errno || (*end && strcmp(end, ".0") != 0 && strcmp(end, ",0") != 0) || end == text) {
		te->flow = text_hash(text_of(text), 0) >> 1;
		track_event_add(te, (struct annotation){ .name.text = text_of("flow_name"),
							 .kind = VALUE_STRING,
							 .value.text = text_of(text) });
	}
	track_event_add_int(te, STR_FLOW, (int64_t)te->flow);
}

/* Gives each role its cell, and makes notes of the rest. */
static int assign(struct log *log, const char **cells, uint64_t *units)
{
	const struct row *row = &log->rows.row;
	size_t chosen[ROLES];

	for (enum role role = 0; role < ROLES; role++)
		chosen[role] = MAX_CELLS;
	for (size_t i = 0; i < row->count; i++) {
		const struct heading *heading = &row->headings[i];
		size_t *place = &chosen[heading->role];

		if (heading->role && *place < MAX_CELLS &&
		    heading->rank == row->headings[*place].rank)
			return rows_fail(&log->rows,
					 "both '%s' and '%s' are there.\nRename one of them.",
					 row->headings[*place].name, heading->name);
		if (heading->role &&
		    (*place == MAX_CELLS || heading->rank < row->headings[*place].rank))
			*place = i;
	}
	for (size_t i = 0; i < row->count; i++) {
		const struct heading *heading = &row->headings[i];

		if (chosen[heading->role] == i) {
			cells[heading->role] = row->cells[i];
			units[heading->role] = heading->unit;
		} else if (*row->cells[i] && *heading->name) {
			track_event_add(
				&log->entry.te,
				(struct annotation){ .name.text = text_of(heading->name),
						     .kind = VALUE_STRING,
						     .value.text = text_of(row->cells[i]) });
		}
	}
	return 0;
}

static int read_entry(struct log *log)
{
	const char *cells[ROLES] = { "", "", "", "", "", "", "", "" };
	struct entry *entry = &log->entry;
	struct track_event *te = &entry->te;
	uint64_t units[ROLES] = { 0 };
	char when[128];
	int is_number = 0;

	track_event_init(te, TE_INSTANT, text_of(""));
	if (assign(log, cells, units))
		return -1;
	/* A date beside a time of day. */
	if (*cells[ROLE_DATE] && strspn(cells[ROLE_TIME], "0123456789") <= 2 &&
	    (!*cells[ROLE_TIME] || strchr(cells[ROLE_TIME], ':'))) {
		snprintf(when, sizeof(when), "%.60s%s%.60s", cells[ROLE_DATE],
			 *cells[ROLE_TIME] ? " " : "", cells[ROLE_TIME]);
		cells[ROLE_TIME] = when;
	}
	if (!*cells[ROLE_TIME] || !*cells[ROLE_NAME])
		return rows_fail(&log->rows, "there is no %s.\nEvery row needs a time and a name.",
				 *cells[ROLE_TIME] ? "name" : "time");
	entry->duration = -1;
	if (read_time(log, cells[ROLE_TIME], units[ROLE_TIME]) ||
	    (!is_blank(cells[ROLE_DURATION]) &&
	     read_duration(log, cells[ROLE_DURATION], units[ROLE_DURATION])) ||
	    (!is_blank(cells[ROLE_VALUE]) &&
	     (is_number = read_value(log, cells[ROLE_VALUE], &te->value)) < 0))
		return -1;

	te->name.text = text_of(cells[ROLE_NAME]);
	te->category = STR_MARKER;
	entry->track = is_blank(cells[ROLE_TRACK]) ? "" : cells[ROLE_TRACK];
	if (!is_blank(cells[ROLE_FLOW]))
		read_flow(te, cells[ROLE_FLOW]);
	if (!is_number && !is_blank(cells[ROLE_VALUE]) && !log->has_said_text) {
		pr_warn("%s, line %lu: the value is no number, so it is kept as text and makes no counter.",
			log->rows.name, log->rows.line);
		log->has_said_text = true;
	}
	if (!is_number)
		te->value = (struct annotation){ .kind = VALUE_STRING,
						 .value.text = text_of(cells[ROLE_VALUE]) };
	te->value.name.text = text_of("value");
	if (entry->duration >= 0)
		te->type = TE_SLICE_BEGIN;
	else if (is_number && !te->has_flow)
		te->type = TE_COUNTER;
	if (te->type != TE_COUNTER && !is_blank(cells[ROLE_VALUE]))
		track_event_add(te, te->value);
	return 0;
}

/* Rows may come in any order. A slice goes where it lies wholly after, or before, all that are there. */
static struct lane *find_lane(struct log *log, const struct entry *entry)
{
	const bool is_counter = entry->te.type == TE_COUNTER;
	const int64_t end = entry->time + MAX(entry->duration, 0);
	const uint64_t key =
		is_counter ? text_hash(entry->te.name.text, text_hash(text_of(entry->track), 0)) :
			     text_hash(text_of(entry->track), 1 + (entry->duration < 0));
	struct log_track *track = map_get(&log->by_name, key, sizeof(*track));
	struct lane *lane;
	size_t at = 0;

	while (entry->duration >= 0 && at < track->count && entry->time <= track->lanes[at].last &&
	       end >= track->lanes[at].first)
		at++;
	if (at == track->count) {
		if (track->count == MAX_LANES)
			return NULL;
		track->lanes = make_room(track->lanes, track->count, sizeof(*lane));
		track->lanes[track->count++] = (struct lane){ 0, entry->time, end };
	}
	lane = &track->lanes[at];
	lane->first = MIN(lane->first, entry->time);
	lane->last = MAX(lane->last, end);
	return lane;
}

static void write_entry(struct log *log, struct lane *lane, struct entry *entry)
{
	/* Time 0 stands for none. */
	const uint64_t time = (uint64_t)entry->time + (log->has_wall_clock ? 0 : NS_PER_S);
	struct tracks *tracks = &log->tracks;

	if (!lane->uuid && entry->te.type == TE_COUNTER)
		lane->uuid = counter_add(tracks, SEQUENCE_RECORDED, time, log->group, UNIT_NONE,
					 "%s%s%s", entry->track, *entry->track ? " " : "",
					 entry->te.name.text.start)
				     .track;
	else if (!lane->uuid)
		lane->uuid = tracks_add(tracks, time, log->group, "%s",
					*entry->track ? entry->track : "events");
	if (entry->te.type == TE_COUNTER) {
		entry->te.name.text.size = entry->te.annotation_count = 0;
		entry->te.category = STR_NONE;
	}
	write_track_event(tracks, SEQUENCE_RECORDED, time, lane->uuid, &entry->te);
	if (entry->duration >= 0)
		te_end(tracks, time + (uint64_t)entry->duration, lane->uuid);
	tracks_limit_texts(tracks, time);
}

static int take_entry(struct log *log)
{
	struct entry *entry = &log->entry;
	const bool is_dated = entry->time >= (int64_t)(LEAST_EPOCH_S * NS_PER_S) || !log->time_unit;
	struct lane *lane = find_lane(log, entry);

	if (!lane)
		return rows_fail(
			&log->rows,
			"more than %d slices of one track overlap, or are out of order.\nSort the log by time, or give it more tracks.",
			MAX_LANES);
	if (log->is_writing) {
		write_entry(log, lane, entry);
		return 0;
	}
	if (log->start != INT64_MAX && is_dated != log->has_wall_clock)
		return rows_fail(
			&log->rows,
			"this time is %sfrom the epoch, unlike those before it.\nGive all in one way.",
			is_dated ? "" : "not ");
	log->has_wall_clock = is_dated;
	log->start = MIN(log->start, entry->time);
	log->end = MAX(log->end, entry->time + MAX(entry->duration, 0));
	log->counts[entry->te.type]++;
	return 0;
}

static int read_all(struct log *log)
{
	int result;

	rows_rewind(&log->rows);
	map_init(&log->by_name);
	while ((result = rows_next(&log->rows)) > 0 &&
	       !(result = read_entry(log) || take_entry(log) ? -1 : 0))
		;
	map_for_each(&log->by_name, entry)
		free(((struct log_track *)entry->pointer)->lanes);
	map_destroy_and_free(&log->by_name);
	return result;
}

static int write_all(struct log *log, struct destination *destination)
{
	const uint64_t shift = log->has_wall_clock ? 0 : NS_PER_S;
	const struct trace_info info = {
		.events = rs_events_of(RS_MARKER),
		.start_time = (uint64_t)log->start + shift,
		.start_realtime = log->has_wall_clock ? (uint64_t)log->start : 0,
		.compress = destination->compress,
	};
	const char *slash = strrchr(log->rows.name, '/');
	const int fd = destination->create(destination->context);
	int result;

	if (fd < 0)
		return -1;
	output_init(&log->output, fd);
	write_header(&log->output, &info);
	tracks_init(&log->tracks, &log->output, info.start_time, 0);
	log->group = tracks_add(&log->tracks, info.start_time, 0, "Log %s",
				slash ? slash + 1 : log->rows.name);
	log->is_writing = true;
	result = read_all(log);
	write_trailer(&log->output, info.start_time,
		      &(struct trailer){ .time = (uint64_t)log->end + shift, .is_whole = !result });
	destination->bytes = log->output.written;
	destination->error = log->output.error;
	tracks_destroy(&log->tracks);
	output_destroy(&log->output);
	fprintf(stderr, "Read %s slices, %s instants and %s values of counters, over %s.\n",
		format_count(log->counts[TE_SLICE_BEGIN]).text,
		format_count(log->counts[TE_INSTANT]).text,
		format_count(log->counts[TE_COUNTER]).text,
		format_duration((uint64_t)(log->end - log->start)).text);
	return result;
}

int import_log(const char *path, uint64_t unit, struct destination *destination)
{
	struct log *log = xcalloc(1, sizeof(*log));
	int result;

	log->given_unit = unit;
	log->start = INT64_MAX;
	result = rows_open(&log->rows, path) || read_all(log) ? -1 : 0;
	if (!result && log->start == INT64_MAX)
		result = fail("%s has no rows.\nGive a log with a time and a name in each.",
			      log->rows.name);
	if (!result)
		result = write_all(log, destination);
	rows_close(&log->rows);
	free(log);
	return result;
}
