/* SPDX-License-Identifier: MIT */
/* The fields of a CTF event: by name, and all together as the notes of a remark. */
#ifndef IMPORT_LTTNG_PAYLOAD_H
#define IMPORT_LTTNG_PAYLOAD_H

#include <babeltrace2/babeltrace.h>

#include "model/track_event.h"

#define NOTE_TEXT_ROOM ((size_t)64 << 10)

/* The structure may be NULL. What is absent, or of another kind, is 0 or "". */
bool payload_has(const bt_field *structure, const char *name);
int64_t payload_number(const bt_field *structure, const char *name);
const char *payload_text(const bt_field *structure, const char *name);

/* Room for the texts that notes need, which is used again for each event. */
struct note_texts {
	size_t used;
	char bytes[NOTE_TEXT_ROOM];
};

/* Leaves out the members with these names, which end with NULL. Qt's strings are arrays of UTF-16. */
void payload_add_annotations(struct track_event *te, struct note_texts *texts,
			     const bt_field *structure, const char *const *left_out, bool is_qt);

#endif
