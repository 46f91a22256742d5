/* SPDX-License-Identifier: MIT */
/*
 * Writes JSON to a stream as it goes. All of the collector's JSON is written through this file:
 *
 *	struct json out = json_output(stdout);
 *	struct json object = json_begin_object(&out, NULL, JSON_INLINE);
 *
 *	json_put_uint(&object, "cpu", 3);
 *	json_end(&object);
 *
 * Nothing is allocated. The caller finds write errors with ferror(). No name here may be one of
 * jansson's, such as json_object(), because the importer links that library.
 */
#ifndef BASE_JSON_H
#define BASE_JSON_H

#include <stdio.h>

#include "base/text.h"

/* Where an object or an array breaks its lines. */
enum json_layout {
	/* All members are on one line. */
	JSON_INLINE,
	/* Each member has a line, indented by 2, and so has the closing bracket. */
	JSON_OUTER,
	/* Each member has a line, indented by 4, and so has the bracket, by 2. Empty, it is []. */
	JSON_ROWS,
	/* As JSON_ROWS, but the closing bracket has its own line even if there is no member. */
	JSON_SPREAD_ROWS,
	/* Each member has a line, indented by 4. The closing bracket follows the last one. */
	JSON_HANGING,
	/* Each member but the first has a line, indented by 2. */
	JSON_RUN_ON,
};

/* An object or an array that is being written, or else the stream that holds them. */
struct json {
	FILE *stream;
	enum json_layout layout;
	char closing_bracket; /* '\0' for the stream itself */
	bool is_outermost; /* A newline follows its closing bracket. */
	bool has_members;
	bool awaits_value; /* json_put_key() has begun a member. */
};

/* Returns the parent for outermost objects and arrays. Several of those make JSON Lines. */
struct json json_output(FILE *stream);

/*
 * Each function below adds one member to @parent. @key is NULL unless @parent is an object.
 *
 * These two return the new object or array. Call json_end() on it before adding more to @parent.
 */
struct json json_begin_object(struct json *parent, const char *key, enum json_layout layout);
struct json json_begin_array(struct json *parent, const char *key, enum json_layout layout);
void json_end(const struct json *json);

void json_put_uint(struct json *parent, const char *key, uint64_t value);
void json_put_int(struct json *parent, const char *key, int64_t value);
void json_put_bool(struct json *parent, const char *key, bool value);
void json_put_null(struct json *parent, const char *key);

/* Writes 15 significant digits, or null for an infinity or a NaN, which JSON lacks. */
void json_put_double(struct json *parent, const char *key, double value);

/* Writes any bytes as a string. A byte that is not UTF-8 becomes U+FFFD. */
void json_put_text(struct json *parent, const char *key, struct text value);

/* As json_put_text(), but writes null if @value is NULL. */
void json_put_string(struct json *parent, const char *key, const char *value);

/* Writes a key that is not a C string. The next call gives its value, with a NULL key. */
void json_put_key(struct json *object, struct text key);

#endif
