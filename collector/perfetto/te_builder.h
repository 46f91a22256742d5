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
#define MARK_ROOM (MAX_NOTES * 64 + MAX_INLINE_TEXT)

struct mark {
	struct output *output;
	uint8_t *packet;
	uint8_t *event;
	uint8_t *next;
};

uint8_t *mark_put_long(uint8_t *start, uint8_t *to, uint64_t value);
uint8_t *mark_put_text(uint8_t *to, uint32_t name, const char *text);

static ALWAYS_INLINE struct mark mark_open(struct output *output, enum sequence sequence,
					   uint64_t time, uint64_t track, enum mark_type type,
					   uint32_t name)
{
	struct mark mark = { .output = output };
	uint8_t *to;

	mark.packet = wire_open(output_reserve(output, MARK_ROOM), TRACE_PACKET);
	to = wire_time(mark.packet, PACKET_TIMESTAMP, time);
	mark.event = wire_open(wire_small(to, PACKET_SEQUENCE_ID, sequence), PACKET_TRACK_EVENT);
	to = wire_number(wire_small(mark.event, EVENT_TYPE, type), EVENT_TRACK, track);
	mark.next = name ? wire_number(to, EVENT_NAME, name) : to;
	return mark;
}

static ALWAYS_INLINE void mark_end(struct mark *mark)
{
	mark->output->next = wire_close_both(mark->packet, mark->event, mark->next);
}

static inline void mark_category(struct mark *mark, enum word category)
{
	mark->next = wire_number(mark->next, EVENT_CATEGORY, category);
}

static inline void mark_flow(struct mark *mark, uint64_t id, bool is_last)
{
	mark->next = wire_fixed(mark->next, is_last ? EVENT_LAST_OF_FLOW : EVENT_FLOW, id);
}

static inline void mark_count(struct mark *mark, int64_t value)
{
	mark->next = wire_number(mark->next, EVENT_COUNT, (uint64_t)value);
}

static inline void mark_real(struct mark *mark, double value)
{
	mark->next = wire_real(mark->next, EVENT_REAL, value);
}

/* A name is a word, or an interned key. */
static ALWAYS_INLINE void mark_annotate(struct mark *mark, uint32_t name, uint32_t field,
					uint64_t value)
{
	uint8_t *start = wire_open(mark->next, EVENT_ANNOTATION);
	uint8_t *to = wire_tag(wire_number(start, ANNOTATION_NAME, name), field, WIRE_VARINT);

	if (value < 0x80) {
		*to++ = (uint8_t)value;
		mark->next = wire_close(start, to);
	} else {
		mark->next = mark_put_long(start, to, value);
	}
}

static ALWAYS_INLINE void mark_number(struct mark *mark, uint32_t name, int64_t value)
{
	mark_annotate(mark, name, ANNOTATION_INT, (uint64_t)value);
}

static inline void mark_flag(struct mark *mark, enum word name)
{
	mark_annotate(mark, name, ANNOTATION_BOOL, true);
}

static ALWAYS_INLINE void mark_interned(struct mark *mark, uint32_t name, uint64_t text)
{
	mark_annotate(mark, name, ANNOTATION_INTERNED, text);
}

static inline void mark_real_note(struct mark *mark, uint32_t name, double value)
{
	uint8_t *start = wire_open(mark->next, EVENT_ANNOTATION);

	mark->next = wire_close(start, wire_real(wire_number(start, ANNOTATION_NAME, name),
						 ANNOTATION_REAL, value));
}

/* See wire_short_text(). */
static ALWAYS_INLINE void mark_short_text(struct mark *mark, enum word name, const char *text,
					  size_t size, size_t room)
{
	uint8_t *start = wire_open(mark->next, EVENT_ANNOTATION);

	mark->next = wire_short_text(wire_number(start, ANNOTATION_NAME, name), ANNOTATION_STRING,
				     text, size, room);
	start[-1] = (uint8_t)(mark->next - start);
}

/* One long one at most. */
static inline void mark_text(struct mark *mark, uint32_t name, const char *text)
{
	mark->next = mark_put_text(mark->next, name, text);
}

#endif
