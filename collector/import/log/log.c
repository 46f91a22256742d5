// SPDX-License-Identifier: MIT
/*
 * Writes a log's entries as slices, instants and counters. It reads the log twice: the first pass
 * checks every row, so that a bad log leaves no trace behind, and the second one writes.
 */
#include <stdlib.h>

#include "base/units.h"
#include "import/import.h"
#include "import/log/entry.h"
#include "import/log/system_log.h"
#include "perfetto/trace_info.h"
#include "perfetto/track_events.h"

#define MAX_LANES 4096

/* One Perfetto track. Its slices must nest, so those of a log's track that overlap take several. */
struct lane {
	uint64_t uuid; /* 0 until it has been written */
	int64_t start; /* of its earliest entry */
	int64_t end; /* of its latest */
};

/* The slices, or the instants, that a log puts on one track; or one counter. */
struct log_track {
	struct lane *lanes;
	size_t count;
};

struct log {
	struct entry_reader reader;
	struct entry entry; /* the current one */
	struct map log_tracks; /* by track_key() */

	/* The first pass finds these. */
	bool is_from_epoch;
	int64_t start;
	int64_t end;
	uint64_t counts[TE_COUNTER + 1];

	/* The second pass uses these. */
	struct output output;
	struct tracks tracks;
	uint64_t parent_uuid;
};

/* Handles the current entry, which goes on @lane. Returns 0, or -1 after printing why. */
typedef int log_pass(struct log *log, struct lane *lane);

static uint64_t track_key(const struct entry *entry)
{
	const struct text track = text_of(entry->track);

	/* The seeds keep a track's counters, slices and instants apart. */
	if (entry->te.type == TE_COUNTER)
		return text_hash(entry->te.name.text, text_hash(track, 0));
	if (entry->te.type == TE_SLICE_BEGIN)
		return text_hash(track, 1);
	return text_hash(track, 2);
}

/* Rows may come in any order, so a slice must lie wholly before or after all that a lane has. */
static bool fits_lane(const struct entry *entry, const struct lane *lane)
{
	return entry->te.type != TE_SLICE_BEGIN || entry->time > lane->end ||
	       entry->time + entry->duration < lane->start;
}

/* Puts @entry on the first lane of its track that it fits. Returns NULL if there are too many. */
static struct lane *assign_lane(struct log *log, const struct entry *entry)
{
	struct log_track *track = map_get(&log->log_tracks, track_key(entry), sizeof(*track));
	const int64_t end = entry->time + entry->duration;
	struct lane *lane;
	size_t at = 0;

	while (at < track->count && !fits_lane(entry, &track->lanes[at]))
		at++;
	if (at == MAX_LANES)
		return NULL;
	if (at == track->count) {
		track->lanes = make_room(track->lanes, track->count, sizeof(*lane));
		track->lanes[track->count++] = (struct lane){ .start = entry->time, .end = end };
	}
	lane = &track->lanes[at];
	lane->start = MIN(lane->start, entry->time);
	lane->end = MAX(lane->end, end);
	return lane;
}

static int take_entries(struct log *log, log_pass *pass)
{
	for (;;) {
		const int result = entry_next(&log->reader, &log->entry);
		struct lane *lane;

		if (result <= 0)
			return result;
		lane = assign_lane(log, &log->entry);
		if (!lane)
			return log_file_fail(
				&log->reader.rows.file,
				"more than %d slices of one track overlap, or are out of order.\nSort the log by time, or give it more tracks.",
				MAX_LANES);
		if (pass(log, lane))
			return -1;
	}
}

/* Calls @pass for each entry of the log. Returns 0, or -1 after printing why. */
static int run_pass(struct log *log, log_pass *pass)
{
	struct log_file *file = &log->reader.rows.file;
	int result;

	rows_rewind(&log->reader.rows);
	map_init(&log->log_tracks);
	result = take_entries(log, pass);
	/* log_file_fail() has only warned, of a last line that was cut off. */
	if (result && file->line == file->cut_line)
		result = 0;
	file->is_quiet = true;
	map_for_each(&log->log_tracks, each)
		free(((struct log_track *)each->pointer)->lanes);
	map_destroy_and_free(&log->log_tracks);
	return result;
}

static int check_entry(struct log *log, struct lane *lane)
{
	struct log_file *file = &log->reader.rows.file;
	const struct entry *entry = &log->entry;

	if (file->has_rows && entry->is_from_epoch != log->is_from_epoch)
		return log_file_fail(
			file,
			"this time is %sfrom the epoch, unlike those before it.\nGive all in one way.",
			entry->is_from_epoch ? "" : "not ");
	file->has_rows = true;
	log->is_from_epoch = entry->is_from_epoch;
	log->start = MIN(log->start, entry->time);
	log->end = MAX(log->end, entry->time + entry->duration);
	log->counts[entry->te.type]++;
	return 0;
}

/* A log that is not from the epoch may start at 0, which in a trace means "no time". */
static uint64_t trace_time(const struct log *log, int64_t time)
{
	if (log->is_from_epoch)
		return (uint64_t)time;
	return (uint64_t)time + LOG_ORIGIN_NS;
}

/* Writes the descriptor of a track for the current entry, and returns its uuid. */
static uint64_t add_track(struct log *log, uint64_t time)
{
	const char *track = log->entry.track, *space = " ";

	if (log->entry.te.type != TE_COUNTER)
		return tracks_add(&log->tracks, time, log->parent_uuid, "%s",
				  *track ? track : "events");
	if (!*track)
		space = "";
	return counter_add(&log->tracks, SEQUENCE_RECORDED, time, log->parent_uuid, UNIT_NONE,
			   "%s%s%s", track, space, log->entry.te.name.text.start)
		.track;
}

static int write_entry(struct log *log, struct lane *lane)
{
	struct entry *entry = &log->entry;
	const uint64_t time = trace_time(log, entry->time);

	if (!lane->uuid)
		lane->uuid = add_track(log, time);
	/* A counter's event has only its value. The name is on its track. */
	if (entry->te.type == TE_COUNTER) {
		entry->te.name.text.size = 0;
		entry->te.annotation_count = 0;
		entry->te.category = STR_NONE;
	}
	write_track_event(&log->tracks, SEQUENCE_RECORDED, time, lane->uuid, &entry->te);
	if (entry->te.type == TE_SLICE_BEGIN)
		te_end(&log->tracks, time + (uint64_t)entry->duration, lane->uuid);
	tracks_limit_texts(&log->tracks, time);
	return 0;
}

static int write_trace(struct log *log, struct destination *destination)
{
	struct trace_info info = {
		.events = rs_events_of(RS_MARKER),
		.start_time = trace_time(log, log->start),
		.compress = destination->compress,
	};
	const char *name = log->reader.rows.file.name;
	const int fd = destination->create(destination->context);
	int result;

	if (fd < 0)
		return -1;
	if (log->is_from_epoch)
		info.start_realtime = info.start_time;
	if (strchr(name, '/'))
		name = strrchr(name, '/') + 1;

	output_init(&log->output, fd);
	write_header(&log->output, &info);
	tracks_init(&log->tracks, &log->output, info.start_time, 0);
	log->parent_uuid = tracks_add(&log->tracks, info.start_time, 0, "Log %s", name);
	result = run_pass(log, write_entry);
	write_trailer(&log->output, info.start_time,
		      &(struct trailer){ .time = trace_time(log, log->end), .is_whole = !result });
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

static int check_log(struct log *log)
{
	log->reader.rows.file.has_rows = false;
	log->start = INT64_MAX;
	log->end = 0;
	memset(log->counts, 0, sizeof(log->counts));
	return run_pass(log, check_entry);
}

static int convert_log(struct log *log, struct destination *destination)
{
	const struct entry_reader *reader = &log->reader;
	struct log_file *file = &log->reader.rows.file;
	const enum system_log_format format = system_log_format_of(file);

	if (format == UNREADABLE_LOG)
		return -1;
	if (format != NO_SYSTEM_LOG)
		return system_log_convert(file, format, destination);
	if (check_log(log))
		return -1;
	if (!file->has_rows)
		return fail("%s has no rows.\nGive a log with a time and a name in each.",
			    file->name);
	if (reader->guessed_line && !reader->date_order) {
		file->line = reader->guessed_line;
		file->lacks_line_end = false;
		return log_file_fail(
			file,
			"in '%s', the day and the month could be either way round.\nWrite the year first, as in 2024-02-01 13:45:00.",
			reader->guessed_date);
	}
	/* A later date has shown the order, which the first ones may have had wrong. */
	if (reader->guessed_line && check_log(log))
		return -1;
	return write_trace(log, destination);
}

int import_log(const char *path, const struct log_options *options, struct destination *destination)
{
	struct log *log = xcalloc(1, sizeof(*log));
	int result;

	log->reader.given_unit = options->unit;
	result = log_file_open(&log->reader.rows.file, path, options->encoding);
	if (!result)
		result = convert_log(log, destination);
	log_file_close(&log->reader.rows.file);
	free(log);
	return result;
}
