// SPDX-License-Identifier: MIT
/* The first pass finds which clock all the messages have, and the second one writes. */
#include "import/log/system_log.h"

#include <stdlib.h>

#include "base/units.h"
#include "perfetto/trace_info.h"
#include "perfetto/track_events.h"

/* Further programs share one track. */
#define MAX_SOURCE_TRACKS 256

struct system_log {
	struct log_file *file;
	enum system_log_format format;
	struct log_message message;

	/* The first pass finds these. */
	uint64_t count;
	struct log_message first; /* but for its texts */
	bool is_of_one_boot; /* so that boot times serve, which no setting of the date moves */
	bool has_realtimes;
	uint64_t earliest[2], latest[2]; /* by whether they are boot times */
	uint64_t last_offset; /* from the last message's boot time to its realtime */

	struct output output;
	struct tracks tracks;
	struct map source_tracks; /* uuids, by a hash of the source */
};

static void note_time(struct system_log *log, bool is_boot_time, uint64_t time)
{
	log->earliest[is_boot_time] = MIN(log->earliest[is_boot_time], time);
	log->latest[is_boot_time] = MAX(log->latest[is_boot_time], time);
}

static int check_messages(struct system_log *log)
{
	const struct log_message *message = &log->message;
	int result;

	log->is_of_one_boot = log->has_realtimes = true;
	log->earliest[0] = log->earliest[1] = UINT64_MAX;
	while ((result = log_message_next(log->file, log->format, &log->message)) > 0) {
		if (!log->count++)
			log->first = *message;
		log->file->has_rows = true;
		log->has_realtimes &= message->realtime != 0;
		log->is_of_one_boot &= message->has_boot_time &&
				       !strcmp(message->boot_id, log->first.boot_id);
		/* The kernel's messages are nearly in order, so a far step back is another boot. */
		if (!message->realtime && message->boot_time + NS_PER_S < log->latest[true])
			log_file_warn(
				log->file, WARNING_REBOOT, log->file->line,
				"the time steps back. If the log has several boots, import each by itself.");
		note_time(log, true, message->boot_time);
		note_time(log, false, message->realtime);
		log->last_offset = message->realtime - message->boot_time;
	}
	if (!result && !log->count)
		return fail("%s has no messages.\nSave the log again.", log->file->name);
	if (!result && !log->is_of_one_boot && !log->has_realtimes)
		return fail("%s has times of two kinds.\nImport each part by itself.",
			    log->file->name);
	return result;
}

/* A boot time may be 0, which in a trace means "no time". */
static uint64_t trace_time(const struct system_log *log, uint64_t boot_time, uint64_t realtime)
{
	if (log->is_of_one_boot)
		return boot_time + LOG_ORIGIN_NS;
	return realtime;
}

static struct trace_info describe(const struct system_log *log)
{
	const uint64_t boot_time = log->earliest[true];
	struct trace_info info = {
		.events = rs_events_of(RS_LOG),
		.start_time = trace_time(log, boot_time, log->earliest[false]),
	};

	if (!log->is_of_one_boot) {
		info.start_realtime = info.start_time;
	} else if (log->format == DMESG_LOG) {
		info.start_log_time = MAX(boot_time, 1);
	} else {
		/* A board may have learnt the date only after it booted. */
		info.start_realtime = boot_time + log->last_offset;
		info.start_monotonic = boot_time;
		memcpy(info.boot_id, log->first.boot_id, sizeof(info.boot_id));
	}
	return info;
}

static uint64_t track_for(struct system_log *log, uint64_t time, uint64_t parent)
{
	const char *source = log->message.source;
	struct map_entry *entry = map_find(&log->source_tracks, text_hash(text_of(source), 0));

	if (entry->key)
		return entry->number;
	if (!*source || log->source_tracks.count >= MAX_SOURCE_TRACKS)
		source = "others";
	entry = map_insert(&log->source_tracks, text_hash(text_of(source), 0));
	if (!entry->number)
		entry->number = (size_t)tracks_add(&log->tracks, time, parent, "%s", source);
	return entry->number;
}

static int write_messages(struct system_log *log, uint64_t parent)
{
	struct log_message *message = &log->message;
	int result;

	log->file->is_quiet = true;
	log_file_rewind(log->file);
	memset(message, 0, sizeof(*message));
	while ((result = log_message_next(log->file, log->format, message)) > 0) {
		const uint64_t time = trace_time(log, message->boot_time, message->realtime);

		write_track_event(&log->tracks, SEQUENCE_RECORDED, time,
				  track_for(log, time, parent), &message->te);
		tracks_limit_texts(&log->tracks, time);
	}
	return result;
}

static int write_trace(struct system_log *log, struct destination *destination)
{
	const uint64_t end = trace_time(log, log->latest[true], log->latest[false]);
	const int fd = destination->create(destination->context);
	struct trace_info info = describe(log);
	int result;

	if (fd < 0)
		return -1;
	info.compress = destination->compress;
	output_init(&log->output, fd);
	write_header(&log->output, &info);
	tracks_init(&log->tracks, &log->output, info.start_time, 0);
	map_init(&log->source_tracks);
	result = write_messages(log, tracks_add(&log->tracks, info.start_time, 0, "Log %s",
						base_name(log->file->name)));
	write_trailer(&log->output, info.start_time,
		      &(struct trailer){ .time = end, .is_whole = !result });
	destination->bytes = log->output.written;
	destination->error = log->output.error;
	map_destroy(&log->source_tracks);
	tracks_destroy(&log->tracks);
	output_destroy(&log->output);
	fprintf(stderr, "Read %s messages, over %s.\n", format_count(log->count).text,
		format_duration(end - info.start_time).text);
	return result;
}

int system_log_convert(struct log_file *file, enum system_log_format format,
		       struct destination *destination)
{
	struct system_log *log = xcalloc(1, sizeof(*log));
	int result;

	log->file = file;
	log->format = format;
	result = check_messages(log);
	if (!result)
		result = write_trace(log, destination);
	free(log);
	return result;
}
