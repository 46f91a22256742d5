/* SPDX-License-Identifier: MIT */
/*
 * Encodes a TrackEvent straight into the output buffer: open it, add its parts, close it. No other
 * packet may be written in between. This is all inline, so that the builder stays in registers and
 * the compiler can merge the constant bytes.
 *
 * An annotation's @name is a static string, or an id from tracks_intern() with INTERNED_KEY.
 */
#ifndef PERFETTO_TE_BUILDER_H
#define PERFETTO_TE_BUILDER_H

#include "event/event.h"
#include "model/track_event.h"
#include "perfetto/packet.h"

/* The longest string that is written out and not interned: a command line that was cut. */
#define MAX_INLINE_TEXT (RS_MAX_COMMAND_LINE + 8)
/* The room that an open TrackEvent has: for short annotations, and for one such string. */
#define TE_ROOM (MAX_ANNOTATIONS * 64 + MAX_INLINE_TEXT)

struct te_builder {
	struct output *output;
	enum sequence sequence;
	uint64_t time;
	uint8_t *event; /* where the TrackEvent's fields begin */
	uint8_t *next; /* where the next field goes */
};

/* Ends the annotation at @start with a @value of 128 or more at @to. Returns its end. */
uint8_t *te_put_long(uint8_t *start, uint8_t *to, uint64_t value);

/* Writes a whole annotation with a string at @to. Returns its end. */
uint8_t *te_put_string(uint8_t *to, uint32_t name, const char *text);

/* Names the event by a static string or an interned name. */
static ALWAYS_INLINE void te_name(struct te_builder *builder, uint32_t name)
{
	builder->next = wire_number(builder->next, TRACK_EVENT_NAME_IID, name);
}

/* This is te_open() for the commonest events, where the call costs more than the code. */
static ALWAYS_INLINE struct te_builder te_open_inline(struct output *output, enum sequence sequence,
						      uint64_t time, uint64_t track,
						      enum te_type type, uint32_t name)
{
	struct te_builder builder = { .output = output, .sequence = sequence, .time = time };
	uint8_t *to;

	builder.event = packet_open(output, sequence, TRACE_PACKET_TRACK_EVENT, TE_ROOM);
	to = wire_small(builder.event, TRACK_EVENT_TYPE, type);
	builder.next = wire_number(to, TRACK_EVENT_TRACK_UUID, track);
	if (name)
		te_name(&builder, name);
	return builder;
}

/* Completes the packet, and so adds it to the output. */
static ALWAYS_INLINE void te_close(struct te_builder *builder)
{
	packet_close(builder->output, builder->sequence, builder->time, builder->event,
		     builder->next);
}

/* This goes with te_open_inline(). */
static ALWAYS_INLINE void te_close_inline(struct te_builder *builder)
{
	packet_close_inline(builder->output, builder->sequence, builder->time, builder->event,
			    builder->next);
}

/* Adds fields that were encoded before, by a builder whose ->next was the snippet's bytes. */
#define te_snippet(builder, snippet) ((builder)->next = wire_snippet((builder)->next, snippet))

/* Gives the event a category, by which a reader can tell its kind when its name is free text. */
static inline void te_category(struct te_builder *builder, enum str_id category)
{
	builder->next = wire_number(builder->next, TRACK_EVENT_CATEGORY_IIDS, category);
}

/* Makes the event a step of the flow @id, which Perfetto draws as arrows between slices. */
static inline void te_flow(struct te_builder *builder, uint64_t id, bool is_last)
{
	if (is_last)
		builder->next = wire_fixed(builder->next, TRACK_EVENT_TERMINATING_FLOW_IDS, id);
	else
		builder->next = wire_fixed(builder->next, TRACK_EVENT_FLOW_IDS, id);
}

/*
 * Gives the event the interned callstack @id, for Perfetto's flame graphs. It counts as @weight
 * there, or as one event if that is 0.
 */
static inline void te_callstack(struct te_builder *builder, uint32_t id, double weight)
{
	builder->next = wire_number(builder->next, TRACK_EVENT_CALLSTACK_IID, id);
	if (weight > 0)
		builder->next = wire_double(builder->next, TRACK_EVENT_CALLSTACK_WEIGHT, weight);
}

/* These two give a TE_COUNTER its value. */
static inline void te_counter_value(struct te_builder *builder, int64_t value)
{
	builder->next = wire_number(builder->next, TRACK_EVENT_COUNTER_VALUE, (uint64_t)value);
}

static inline void te_double_counter_value(struct te_builder *builder, double value)
{
	builder->next = wire_double(builder->next, TRACK_EVENT_DOUBLE_COUNTER_VALUE, value);
}

/* Adds an annotation whose value is a varint in @field, a DEBUG_ANNOTATION_* number. */
static ALWAYS_INLINE void te_annotate(struct te_builder *builder, uint32_t name, uint32_t field,
				      uint64_t value)
{
	uint8_t *start = wire_open(builder->next, TRACK_EVENT_DEBUG_ANNOTATIONS);
	uint8_t *to = wire_number(start, DEBUG_ANNOTATION_NAME_IID, name);

	to = wire_tag(to, field, WIRE_VARINT);
	if (value < 0x80) {
		*to++ = (uint8_t)value;
		builder->next = wire_close(start, to);
	} else {
		builder->next = te_put_long(start, to, value);
	}
}

/* Adds an annotation with an integer. */
static ALWAYS_INLINE void te_int(struct te_builder *builder, uint32_t name, int64_t value)
{
	te_annotate(builder, name, DEBUG_ANNOTATION_INT_VALUE, (uint64_t)value);
}

/* Does the same without a call, for an integer that is most often long. */
static ALWAYS_INLINE void te_long(struct te_builder *builder, enum str_id name, uint64_t value)
{
	uint8_t *start = wire_open(builder->next, TRACK_EVENT_DEBUG_ANNOTATIONS);
	uint8_t *to = wire_number(start, DEBUG_ANNOTATION_NAME_IID, name);

	builder->next = wire_close_short(start, wire_long(to, DEBUG_ANNOTATION_INT_VALUE, value));
}

/* Adds an annotation that is true. */
static inline void te_flag(struct te_builder *builder, enum str_id name)
{
	te_annotate(builder, name, DEBUG_ANNOTATION_BOOL_VALUE, true);
}

/* Adds an annotation whose value is a static string, an interned value or a callstack. */
static ALWAYS_INLINE void te_interned(struct te_builder *builder, uint32_t name, uint64_t id)
{
	te_annotate(builder, name, DEBUG_ANNOTATION_STRING_VALUE_IID, id);
}

/* Adds an annotation with a floating-point number. */
static inline void te_double(struct te_builder *builder, uint32_t name, double value)
{
	uint8_t *start = wire_open(builder->next, TRACK_EVENT_DEBUG_ANNOTATIONS);
	uint8_t *to = wire_number(start, DEBUG_ANNOTATION_NAME_IID, name);

	to = wire_double(to, DEBUG_ANNOTATION_DOUBLE_VALUE, value);
	builder->next = wire_close(start, to);
}

/* Adds an annotation with a string, cut to MAX_INLINE_TEXT. An event has room for one long one. */
static inline void te_string(struct te_builder *builder, uint32_t name, const char *text)
{
	builder->next = te_put_string(builder->next, name, text);
}

#endif
