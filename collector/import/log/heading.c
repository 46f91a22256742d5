// SPDX-License-Identifier: MIT
/* The names that a column may have, and the units that may follow them. */
#include "import/log/heading.h"

#include <ctype.h>

/* A name's index is its rank. */
static const struct {
	const char *name;
	enum role role;
} names[] = {
	{ "time", ROLE_TIME },	       { "timestamp", ROLE_TIME }, { "ts", ROLE_TIME },
	{ "datetime", ROLE_TIME },     { "starttime", ROLE_TIME }, { "start", ROLE_TIME },
	{ "date", ROLE_DATE },	       { "name", ROLE_NAME },	   { "event", ROLE_NAME },
	{ "eventname", ROLE_NAME },    { "message", ROLE_NAME },   { "msg", ROLE_NAME },
	{ "duration", ROLE_DURATION }, { "dur", ROLE_DURATION },   { "track", ROLE_TRACK },
	{ "value", ROLE_VALUE },       { "flow", ROLE_FLOW },	   { "flowid", ROLE_FLOW },
	{ "endtime", ROLE_END },       { "end", ROLE_END },
};

/* Returns whether @suffix may follow a name of @role. It notes a unit or a zone in @heading. */
static bool parse_suffix(const char *suffix, enum role role, struct heading *heading)
{
	static const struct {
		const char *name;
		uint64_t ns;
	} units[] = {
		{ "ns", 1 },
		{ "us", 1000 },
		{ "\u00b5s", 1000 }, /* the micro sign */
		{ "\u03bcs", 1000 }, /* the Greek mu */
		{ "ms", NS_PER_MS },
		{ "s", NS_PER_S },
		{ "sec", NS_PER_S },
		{ "secs", NS_PER_S },
		{ "seconds", NS_PER_S },
	};

	if (!*suffix)
		return true;
	if ((role == ROLE_TIME || role == ROLE_DATE || role == ROLE_END) &&
	    (!strcmp(suffix, "utc") || !strcmp(suffix, "gmt"))) {
		heading->is_utc = true;
		return true;
	}
	if (role != ROLE_TIME && role != ROLE_DURATION && role != ROLE_END)
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		if (!strcmp(suffix, units[i].name)) {
			heading->unit = units[i].ns;
			return true;
		}
	}
	return false;
}

/* Copies the letters and digits in lower case, and all that is not ASCII. */
static void normalize(char *to, const char *from)
{
	for (; *from; from++) {
		const unsigned char byte = (unsigned char)*from;

		if (isalnum(byte) || byte >= 0x80)
			*to++ = (char)tolower(byte);
	}
	*to = '\0';
}

struct heading heading_of(struct text name)
{
	struct heading heading = { 0 };
	char letters[sizeof(heading.name)];

	copy_text(heading.name, sizeof(heading.name), name.start, name.size);
	normalize(letters, heading.name);
	for (unsigned int i = 0; i < ARRAY_SIZE(names); i++) {
		const size_t size = strlen(names[i].name);

		if (!strncmp(letters, names[i].name, size) &&
		    parse_suffix(letters + size, names[i].role, &heading)) {
			heading.role = names[i].role;
			heading.rank = i;
			heading.is_start = text_starts_with(text_of(letters), "start");
			break;
		}
	}
	return heading;
}
