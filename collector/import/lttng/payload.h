/* SPDX-License-Identifier: MIT */
/* Reads the fields of a CTF structure: one by its name, or all of them as annotations. */
#ifndef IMPORT_LTTNG_PAYLOAD_H
#define IMPORT_LTTNG_PAYLOAD_H

#include <babeltrace2/babeltrace.h>

#include "model/track_event.h"

/* Holds the text of one event's arrays and structures. Set @used to 0 for each event. */
struct annotation_buffer {
	size_t used;
	char bytes[(size_t)64 << 10];
};

/* @structure may always be NULL. A member that is absent, or of another type, is 0 or "". */
bool payload_has(const bt_field *structure, const char *name);
int64_t payload_number(const bt_field *structure, const char *name);
const char *payload_text(const bt_field *structure, const char *name);

/* Whether an event is one of Qt's, and so may hold strings in UTF-16 of the machine's order. */
enum qt_strings { QT_NONE, QT_LITTLE_ENDIAN, QT_BIG_ENDIAN };

/*
 * Adds each member to @te, but for those named in @skipped, which ends with NULL. The texts belong
 * to @structure and @buffer. With @qt, a sequence that holds UTF-16 becomes a string.
 */
void payload_add_annotations(struct track_event *te, struct annotation_buffer *buffer,
			     const bt_field *structure, const char *const *skipped,
			     enum qt_strings qt);

#endif
