// SPDX-License-Identifier: MIT
/* The JSON writer: brackets, commas and white space. escape.c escapes the strings. */
#include "base/json.h"

#include <math.h>

#include "base/escape.h"

/* What each layout writes around and between the members. */
static const struct {
	const char *before_first;
	const char *between;
	const char *after_last;
	const char *if_empty;
} layouts[] = {
	[JSON_INLINE] = { "", ", ", "", "" },
	[JSON_OUTER] = { "\n  ", ",\n  ", "\n", "" },
	[JSON_ROWS] = { "\n    ", ",\n    ", "\n  ", "" },
	[JSON_SPREAD_ROWS] = { "\n    ", ",\n    ", "\n  ", "\n  " },
	[JSON_HANGING] = { "\n    ", ",\n    ", "", "" },
	[JSON_RUN_ON] = { "", ",\n  ", "", "" },
};

/* For a few bytes this is several times cheaper than fputs(). */
static void put(const struct json *json, const char *string)
{
	while (*string)
		putc_unlocked(*string++, json->stream);
}

static void put_separator(struct json *parent)
{
	if (!parent->closing_bracket)
		return;
	if (parent->has_members)
		put(parent, layouts[parent->layout].between);
	else
		put(parent, layouts[parent->layout].before_first);
	parent->has_members = true;
}

void json_put_key(struct json *object, struct text key)
{
	put_separator(object);
	put_json(object->stream, key);
	put(object, ": ");
	object->awaits_value = true;
}

/* Writes all that comes before a member's value. */
static void begin_value(struct json *parent, const char *key)
{
	if (key)
		json_put_key(parent, text_of(key));
	else if (!parent->awaits_value)
		put_separator(parent);
	parent->awaits_value = false;
}

struct json json_output(FILE *stream)
{
	return (struct json){ .stream = stream };
}

static struct json begin_container(struct json *parent, const char *key, enum json_layout layout,
				   char opening_bracket, char closing_bracket)
{
	begin_value(parent, key);
	putc_unlocked(opening_bracket, parent->stream);
	return (struct json){
		.stream = parent->stream,
		.layout = layout,
		.closing_bracket = closing_bracket,
		.is_outermost = !parent->closing_bracket,
	};
}

struct json json_begin_object(struct json *parent, const char *key, enum json_layout layout)
{
	return begin_container(parent, key, layout, '{', '}');
}

struct json json_begin_array(struct json *parent, const char *key, enum json_layout layout)
{
	return begin_container(parent, key, layout, '[', ']');
}

void json_end(const struct json *json)
{
	if (json->has_members)
		put(json, layouts[json->layout].after_last);
	else
		put(json, layouts[json->layout].if_empty);
	putc_unlocked(json->closing_bracket, json->stream);
	if (json->is_outermost)
		putc_unlocked('\n', json->stream);
}

/* `print --json` writes several numbers for each event, and fprintf() would be most of its cost. */
static void put_decimal(const struct json *json, uint64_t value)
{
	char digits[sizeof("18446744073709551615")];
	char *first = &digits[sizeof(digits) - 1];

	*first = '\0';
	do {
		*--first = (char)('0' + value % 10);
		value /= 10;
	} while (value);
	put(json, first);
}

void json_put_uint(struct json *parent, const char *key, uint64_t value)
{
	begin_value(parent, key);
	put_decimal(parent, value);
}

void json_put_int(struct json *parent, const char *key, int64_t value)
{
	uint64_t magnitude = (uint64_t)value;

	begin_value(parent, key);
	if (value < 0) {
		put(parent, "-");
		magnitude = -magnitude;
	}
	put_decimal(parent, magnitude);
}

void json_put_bool(struct json *parent, const char *key, bool value)
{
	begin_value(parent, key);
	put(parent, value ? "true" : "false");
}

void json_put_null(struct json *parent, const char *key)
{
	begin_value(parent, key);
	put(parent, "null");
}

void json_put_double(struct json *parent, const char *key, double value)
{
	if (!isfinite(value)) {
		json_put_null(parent, key);
		return;
	}
	begin_value(parent, key);
	fprintf(parent->stream, "%.15g", value);
}

void json_put_text(struct json *parent, const char *key, struct text value)
{
	begin_value(parent, key);
	put_json(parent->stream, value);
}

void json_put_string(struct json *parent, const char *key, const char *value)
{
	if (value)
		json_put_text(parent, key, text_of(value));
	else
		json_put_null(parent, key);
}
