/* SPDX-License-Identifier: MIT */
/*
 * A TrackEvent being written. Nothing else may be, until it is ended. It is all
 * inline, so that the mark stays in registers and its constant bytes run together.
 */
#ifndef PERFETTO_TE_BUILDER_H
#define PERFETTO_TE_BUILDER_H

#include "event/event.h"
#include "model/track_event.h"
#include "perfetto/output.h"
#include "perfetto/wire.h"

#define MAX_INLINE_TEXT (RS_MAX_COMMAND_LINE + 8)
#define TE_ROOM (MAX_ANNOTATIONS * 64 + MAX_INLINE_TEXT)

struct te_builder {
	struct output *output;
	uint8_t *packet;
	uint8_t *event;
	uint8_t *next;
};

uint8_t *te_put_long(uint8_t *start, uint8_t *to, uint64_t value);
uint8_t *te_put_string(uint8_t *to, uint32_t name, const char *text);

static ALWAYS_INLINE struct te_builder te_open(struct output *output, enum sequence sequence,
					       uint64_t time, uint64_t track, enum te_type type,
					       uint32_t name)
{
	struct te_builder builder = { .output = output };
	uint8_t *to;

	builder.packet = wire_open(output_reserve(output, TE_ROOM), TRACE_PACKET);
	to = wire_time(builder.packet, TRACE_PACKET_TIMESTAMP, time);
	builder.event = wire_open(wire_small(to, TRACE_PACKET_TRUSTED_PACKET_SEQUENCE_ID, sequence),
				  TRACE_PACKET_TRACK_EVENT);
	to = wire_number(wire_small(builder.event, TRACK_EVENT_TYPE, type), TRACK_EVENT_TRACK_UUID,
			 track);
	builder.next = name ? wire_number(to, TRACK_EVENT_NAME_IID, name) : to;
	return builder;
}

static ALWAYS_INLINE void te_close(struct te_builder *builder)
{
	builder->output->next = wire_close_both(builder->packet, builder->event, builder->next);
}

static inline void te_category(struct te_builder *builder, enum str_id category)
{
	builder->next = wire_number(builder->next, TRACK_EVENT_CATEGORY_IIDS, category);
}

static inline void te_flow(struct te_builder *builder, uint64_t id, bool is_last)
{
	builder->next =
		wire_fixed(builder->next,
			   is_last ? TRACK_EVENT_TERMINATING_FLOW_IDS : TRACK_EVENT_FLOW_IDS, id);
}

static inline void te_counter_value(struct te_builder *builder, int64_t value)
{
	builder->next = wire_number(builder->next, TRACK_EVENT_COUNTER_VALUE, (uint64_t)value);
}

static inline void te_double_counter_value(struct te_builder *builder, double value)
{
	builder->next = wire_real(builder->next, TRACK_EVENT_DOUBLE_COUNTER_VALUE, value);
}

/* A name is a word, or an interned key. */
static ALWAYS_INLINE void te_annotate(struct te_builder *builder, uint32_t name, uint32_t field,
				      uint64_t value)
{
	uint8_t *start = wire_open(builder->next, TRACK_EVENT_DEBUG_ANNOTATIONS);
	uint8_t *to = wire_tag(wire_number(start, DEBUG_ANNOTATION_NAME_IID, name), field,
			       WIRE_VARINT);

	if (value < 0x80) {
		*to++ = (uint8_t)value;
		builder->next = wire_close(start, to);
	} else {
		builder->next = te_put_long(start, to, value);
	}
}

static ALWAYS_INLINE void te_int(struct te_builder *builder, uint32_t name, int64_t value)
{
	te_annotate(builder, name, DEBUG_ANNOTATION_INT_VALUE, (uint64_t)value);
}

static inline void te_flag(struct te_builder *builder, enum str_id name)
{
	te_annotate(builder, name, DEBUG_ANNOTATION_BOOL_VALUE, true);
}

static ALWAYS_INLINE void te_interned(struct te_builder *builder, uint32_t name, uint64_t text)
{
	te_annotate(builder, name, DEBUG_ANNOTATION_STRING_VALUE_IID, text);
}

static inline void te_double(struct te_builder *builder, uint32_t name, double value)
{
	uint8_t *start = wire_open(builder->next, TRACK_EVENT_DEBUG_ANNOTATIONS);

	builder->next = wire_close(start,
				   wire_real(wire_number(start, DEBUG_ANNOTATION_NAME_IID, name),
					     DEBUG_ANNOTATION_DOUBLE_VALUE, value));
}

/* See wire_short_text(). */
static ALWAYS_INLINE void te_short_string(struct te_builder *builder, enum str_id name,
					  const char *text, size_t size, size_t room)
{
	uint8_t *start = wire_open(builder->next, TRACK_EVENT_DEBUG_ANNOTATIONS);

	builder->next = wire_short_text(wire_number(start, DEBUG_ANNOTATION_NAME_IID, name),
					DEBUG_ANNOTATION_STRING_VALUE, text, size, room);
	start[-1] = (uint8_t)(builder->next - start);
}

/* One long one at most. */
static inline void te_string(struct te_builder *builder, uint32_t name, const char *text)
{
	builder->next = te_put_string(builder->next, name, text);
}

#endif
