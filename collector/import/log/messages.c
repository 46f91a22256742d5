// SPDX-License-Identifier: MIT
#include "import/log/messages.h"

#include <ctype.h>
#include <stdlib.h>
#if WITH_JANSSON
#include <jansson.h>
#endif

#include "import/log/cells.h"
#include "import/log/heading.h"
#include "uapi/events.h"

#define DIGITS "0123456789"
#define NS_PER_US 1000
/* A console's log may begin with what the boot loader printed. */
#define MAX_LINES_BEFORE_DMESG 1000
#define MAX_STAMP 48
#define MAX_TIME (INT64_MAX / 2)

/* Takes "<3>" as dmesg -r has it, or "kern  :err   : " as dmesg -x has it. */
static int take_level(struct text *line)
{
	char start[MAX_STAMP];
	size_t size;

	copy_text(start, sizeof(start), line->start, line->size);
	size = strspn(start + 1, DIGITS);
	if (start[0] == '<' && size && start[size + 1] == '>') {
		text_skip(line, size + 2);
		return (int)(strtoul(start + 1, NULL, 10) & 7);
	}
	for (int level = 0; level < LOG_LEVELS && strlen(start) > 15 && start[6] == ':'; level++) {
		if (text_starts_with(text_of(start + 7), log_levels[level]) && start[13] == ':') {
			text_skip(line, 15);
			return level;
		}
	}
	return NO_LOG_LEVEL;
}

/* Takes "[   12.345678]", or a time as dmesg --time-format iso has it. */
static bool take_stamp(struct text *line, struct log_message *message)
{
	struct text rest = *line;
	const struct text stamp = text_split(&rest, text_starts_with(rest, "[") ? ']' : ' ');
	struct date_style style = { 0 };
	struct decimal decimal;
	char text[MAX_STAMP] = "";
	const char *end;
	bool has_zone;
	int64_t time;

	copy_text(text, sizeof(text), stamp.start, stamp.size);
	if (text[0] == '[' && strchr(text, '.') && stamp.size < line->size &&
	    parse_decimal(text + 1 + strspn(text + 1, " "), false, &decimal, &end) !=
		    PARSE_INVALID &&
	    !*end && decimal_to_int(decimal, NS_PER_S, &time) && time >= 0 && time < MAX_TIME) {
		message->has_boot_time = true;
		message->boot_time = (uint64_t)time;
	} else if (matches_any(text, (const char *const[]){ "2*-*-*T*:*:*,*[+-]*:*", NULL }) &&
		   parse_date(text, &style, &time, &has_zone) == PARSE_OK && time > 0 &&
		   time < MAX_TIME) {
		message->realtime = (uint64_t)time;
	} else {
		return false;
	}
	*line = rest;
	return true;
}

/* A line without a time goes on from the message before it, and is given that one's. */
static int take_dmesg_line(struct log_file *file, struct text line, struct log_message *message)
{
	const int level = take_level(&line);

	if (!text_trim(line).size)
		return 0;
	if (!take_stamp(&line, message) && !message->has_boot_time && !message->realtime) {
		log_file_warn(file, WARNING_SKIPPED, file->line,
			      "this comes before the first time, so it is left out.");
		return 0;
	}
	message->source = "kernel";
	log_event_init(&message->te, text_of(log_file_keep_cell(file, line)), level);
	return 1;
}

#if WITH_JANSSON
/* The journal gives text that is not UTF-8 as an array of bytes, and repeated fields as an array. */
static const char *journal_text(struct log_file *file, const json_t *object, const char *key)
{
	const json_t *value = json_object_get(object, key);
	const char *cell;
	char *bytes;

	if (json_is_string(json_array_get(value, 0)))
		value = json_array_get(value, 0);
	if (json_is_string(value))
		return log_file_keep_cell(file, text_of(json_string_value(value)));
	bytes = xcalloc(json_array_size(value) + 1, 1);
	for (size_t i = 0; i < json_array_size(value); i++)
		bytes[i] = (char)json_integer_value(json_array_get(value, i));
	cell = log_file_keep_cell(file, text_of(bytes));
	free(bytes);
	return cell;
}

/* Returns the nanoseconds of a field that counts microseconds, or 0 if there is none. */
static uint64_t journal_time(struct log_file *file, const json_t *object, const char *key)
{
	const uint64_t time = strtoull(journal_text(file, object, key), NULL, 10);

	return time < MAX_TIME / NS_PER_US ? time * NS_PER_US : 0;
}

static void take_times(struct log_file *file, const json_t *object, struct log_message *message)
{
	const uint64_t sent = journal_time(file, object, "_SOURCE_REALTIME_TIMESTAMP");
	const char *id = journal_text(file, object, "_BOOT_ID");
	uint64_t delay = 0;

	message->realtime = journal_time(file, object, "__REALTIME_TIMESTAMP");
	message->boot_time = journal_time(file, object, "__MONOTONIC_TIMESTAMP");
	message->has_boot_time = message->boot_time != 0;
	/* Those two say when the journal got the message. Its sender may have said when it was sent. */
	if (sent && sent < message->realtime)
		delay = message->realtime - sent;
	else if (journal_time(file, object, "_SOURCE_MONOTONIC_TIMESTAMP"))
		delay = message->boot_time -
			journal_time(file, object, "_SOURCE_MONOTONIC_TIMESTAMP");
	if (delay < message->boot_time && delay < message->realtime) {
		message->realtime -= delay;
		message->boot_time -= delay;
	}
	message->boot_id[0] = '\0';
	if (strlen(id) == 32)
		snprintf(message->boot_id, sizeof(message->boot_id), "%.8s-%.4s-%.4s-%.4s-%.12s",
			 id, id + 8, id + 12, id + 16, id + 20);
}

static void take_journal_fields(struct log_file *file, const json_t *object,
				struct log_message *message)
{
	const char *priority = journal_text(file, object, "PRIORITY");
	const char *unit = journal_text(file, object, "_SYSTEMD_UNIT");
	const char *pid = journal_text(file, object, "_PID");
	const char *text = journal_text(file, object, "MESSAGE");

	/* Without --all, journalctl leaves out a field of over 4096 bytes. */
	if (json_is_null(json_object_get(object, "MESSAGE")))
		text = RS_CUT_MARK;
	log_event_init(&message->te, text_of(text),
		       isdigit((uint8_t)*priority) ? *priority - '0' : NO_LOG_LEVEL);
	message->source = journal_text(file, object, "SYSLOG_IDENTIFIER");
	if (!*message->source)
		message->source = journal_text(file, object, "_COMM");
	if (*message->source)
		track_event_add_text(&message->te, STR_SOURCE, text_of(message->source));
	if (*unit)
		track_event_add_text(&message->te, STR_UNIT, text_of(unit));
	if (*pid)
		track_event_add_int(&message->te, STR_PID, strtol(pid, NULL, 10));
}

static int take_journal_line(struct log_file *file, struct text line, struct log_message *message)
{
	json_error_t error;
	json_t *object;

	if (!text_trim(line).size || text_starts_with(line, "-- "))
		return 0;
	object = json_loadb(line.start, line.size, 0, &error);
	if (!object)
		return log_file_fail(file, "%s.\nSave the journal with: journalctl -o json",
				     error.text);
	take_times(file, object, message);
	take_journal_fields(file, object, message);
	json_decref(object);
	if (!message->realtime)
		return log_file_fail(
			file,
			"there is no __REALTIME_TIMESTAMP.\nSave the journal with: journalctl -o json");
	return 1;
}
#else
/* Without jansson, log_file_open() has refused JSON Lines. */
#define take_journal_line(file, line, message) (-1)
#endif

static bool looks_like_dmesg(struct text line)
{
	struct log_message message = { 0 };

	take_level(&line);
	return take_stamp(&line, &message);
}

/* Returns whether @line may be the header of a table, whose cells could look like anything. */
static bool names_a_time(struct text line)
{
	while (line.size) {
		size_t size = 0;
		enum role role;

		while (size < line.size && !strchr(",;\t|", line.start[size]))
			size++;
		role = heading_of(text_first(line, size)).role;
		if (role == ROLE_TIME || role == ROLE_DATE)
			return true;
		text_skip(&line, MIN(size + 1, line.size));
	}
	return false;
}

enum system_log_format system_log_format_of(struct log_file *file)
{
	static const char key[] = "\"__REALTIME_TIMESTAMP\"";
	enum system_log_format format = NO_SYSTEM_LOG;
	struct text line;
	int result = 1;

	while (!format && file->next_line <= MAX_LINES_BEFORE_DMESG) {
		result = log_file_next(file, 0, &line);
		if (result <= 0)
			break;
		if (file->is_json && text_trim(line).size) {
			if (memmem(line.start, line.size, key, strlen(key)))
				format = JOURNAL_LOG;
			break;
		}
		if (looks_like_dmesg(line))
			format = DMESG_LOG;
		else if (names_a_time(line))
			break;
	}
	log_file_rewind(file);
	return result < 0 ? UNREADABLE_LOG : format;
}

int log_message_next(struct log_file *file, enum system_log_format format,
		     struct log_message *message)
{
	for (;;) {
		struct text line;
		int result = log_file_next(file, 0, &line);

		if (result <= 0)
			return result;
		log_file_drop_cells(file);
		if (format == JOURNAL_LOG)
			result = take_journal_line(file, line, message);
		else
			result = take_dmesg_line(file, line, message);
		/* log_file_fail() has only warned, of a last line that was cut off. */
		if (result < 0 && file->line == file->cut_line)
			return 0;
		if (result)
			return result;
	}
}
