/* SPDX-License-Identifier: MIT */
/* A service for groups: a trace event's fields as they may be shown, with no kernel address. */
#ifndef WRITER_FIELD_ANNOTATIONS_H
#define WRITER_FIELD_ANNOTATIONS_H

#include "model/field_values.h"
#include "writer/state.h"

/* A field's value, as it goes into a DebugAnnotation. */
struct shown_value {
	uint32_t type; /* a DEBUG_ANNOTATION_* number, or 0 if the record lacks the field */
	uint64_t number; /* or the id of an interned string */
};

#define SHOWN_CACHE_BITS 11

/* Most fields repeat a few values, each of which takes a lookup and often some formatting. */
struct shown_cache {
	struct shown_entry {
		const struct event_field *field;
		uint64_t low, high; /* a number, or the bytes of a short array */
		uint32_t size; /* of an array */
		uint32_t generation; /* of the interned ids */
		struct shown_value value;
	} entries[1 << SHOWN_CACHE_BITS];
};

/* Sets @values to those of @tracepoint's fields in @record. It may intern strings. */
void fields_show(struct writer *writer, struct shown_cache *cache, uint64_t time,
		 const struct tracepoint *tracepoint, struct text record,
		 struct shown_value *values);

/* Returns one field's value as text, which may be in @room. */
struct text field_show_as_text(struct writer *writer, const struct event_field *field,
			       struct text record, char room[MAX_FIELD_TEXT]);

#endif
