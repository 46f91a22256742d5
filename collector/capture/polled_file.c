// SPDX-License-Identifier: MIT
#include "capture/polled_file.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/units.h"

#define DEFAULT_PERIOD_NS (100 * NS_PER_MS)
#define MIN_PERIOD_NS NS_PER_MS
#define MAX_PERIOD_NS (3600 * NS_PER_S)
#define MAX_DECIMALS 9
/* These stand between the words and numbers of a file. */
#define SEPARATORS " \t\r\n:=,;()[]/"

/* A path in sysfs may have an @ too, as in soc@0, but then has more after that. */
static int take_period(struct polled_file *file, const char *text)
{
	const char *at = memrchr(file->path.start, '@', file->path.size);

	file->period = DEFAULT_PERIOD_NS;
	if (!at || strpbrk(at, "/#"))
		return 0;
	file->path.size = (size_t)(at - file->path.start);
	if (!parse_duration(at + 1, &file->period) || file->period < MIN_PERIOD_NS ||
	    file->period > MAX_PERIOD_NS)
		return fail(
			"in --poll '%s', '%s' is not a period from 1ms to 1h.\nGive one such as @100ms.",
			text, at + 1);
	return 0;
}

int polled_file_parse(struct polled_file *file, const char *text)
{
	const char *hash;

	*file = (struct polled_file){ .path = text_of(text), .which = text_of("") };
	file->name = text_split(&file->path, '=');
	if (take_period(file, text))
		return -1;
	hash = memrchr(file->path.start, '#', file->path.size);
	if (hash) {
		file->which = file->path;
		file->path.size = (size_t)(hash - file->path.start);
		text_skip(&file->which, file->path.size + 1);
	}
	if (!file->name.size || !file->path.size || (hash && !file->which.size))
		return fail(
			"--poll '%s' is not NAME=FILE.\n"
			"Give one such as: --poll volts=/sys/class/hwmon/hwmon0/in0_input@100ms",
			text);
	if (file->name.size > MAX_POLL_NAME)
		return fail("the name in --poll '%.40s...' is too long.\nIt may have %d bytes.",
			    text, MAX_POLL_NAME);
	return 0;
}

int polled_file_check(const struct polled_file *file)
{
	char *path = xasprintf("%.*s", (int)file->path.size, file->path.start);
	struct stat status;
	int result = 0;

	if (stat(path, &status) || access(path, R_OK))
		result = fail(
			"cannot read %s for --poll: %s.\nGive a file in /sys or /proc that holds a number.",
			path, strerror(errno));
	/* To read a device would take its data from the program that it is meant for. */
	else if (!S_ISREG(status.st_mode) && !S_ISFIFO(status.st_mode))
		result = fail(
			"cannot poll %s: it is a folder or a device.\nGive a file in /sys or /proc that holds a number.",
			path);
	free(path);
	return result;
}

/* Parses a @word that begins with a number. A unit may follow, as in 12kB. */
static bool parse_reading(struct rs_reading *reading, const char *word)
{
	const char *digits = word + (*word == '-' || *word == '+');
	const bool is_hex = digits[0] == '0' && tolower((uint8_t)digits[1]) == 'x';
	uint64_t value;
	char *end;

	if (!isdigit((uint8_t)*digits))
		return false;
	errno = 0;
	value = strtoull(digits, &end, is_hex ? 16 : 10);
	reading->decimals = 0;
	if (*end == '.')
		for (end++; isdigit((uint8_t)*end) && reading->decimals < MAX_DECIMALS &&
			    value < INT64_MAX / 10;
		     end++, reading->decimals++)
			value = value * 10 + (uint64_t)(*end - '0');
	reading->value = (int64_t)(*word == '-' ? -value : value);
	return !errno && value <= INT64_MAX;
}

bool find_reading(struct rs_reading *reading, const char *contents, struct text which)
{
	const bool is_place = which.size && strspn(which.start, "0123456789") >= which.size;
	unsigned long place = is_place ? strtoul(which.start, NULL, 10) : 1;
	bool has_begun = is_place || !which.size;

	for (const char *at = contents; *(at += strspn(at, SEPARATORS));
	     at += strcspn(at, SEPARATORS)) {
		/* The word may have separators of its own, as in Active(anon). */
		if (!has_begun && !strncmp(at, which.start, which.size) &&
		    strchr(SEPARATORS, at[which.size])) {
			has_begun = true;
			at += which.size;
		} else if (has_begun && parse_reading(reading, at) && !--place) {
			return true;
		}
	}
	return false;
}
