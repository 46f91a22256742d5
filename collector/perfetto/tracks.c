// SPDX-License-Identifier: MIT
#include "perfetto/tracks.h"

#include <stdarg.h>
#include <stdio.h>

#include "perfetto/wire.h"
#include "uapi/ring.h"

/* Field numbers in proto/trace.proto. */
#define PACKET_TRACK_EVENT 11
enum { EVENT_ANNOTATION = 4, EVENT_TYPE = 9, EVENT_NAME, EVENT_TRACK, EVENT_COUNTER_VALUE = 30 };
enum { NOTE_NAME = 1, NOTE_BOOL, NOTE_INT = 4, NOTE_STRING = 6, NOTE_INTERNED = 17 };

#define SEQUENCE_STARTS 1
#define MARK_ROOM (512 + RS_MAX_TEXT)
#define SAMPLE_PERIOD_SHIFT 22 /* 4.2 ms, and no division */

static const char *const words[WORD_COUNT] = {
#define X(id, text) [WORD_##id] = (text),
	WORDS(X)
#undef X
};

static void start_sequence(struct tracks *tracks, enum sequence sequence, uint64_t time)
{
	Pb__InternedData__Text texts[WORD_COUNT - 1], *list[WORD_COUNT - 1];
	Pb__InternedData interned = PB__INTERNED_DATA__INIT;
	Pb__Packet packet = PB__PACKET__INIT;

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		pb__interned_data__text__init(&texts[i]);
		texts[i].iid = i + 1;
		texts[i].text = (char *)words[i + 1];
		list[i] = &texts[i];
	}
	interned.event_names = interned.annotation_names = interned.annotation_values = list;
	interned.n_event_names = interned.n_annotation_names = interned.n_annotation_values =
		ARRAY_SIZE(list);
	packet.interned_data = &interned;
	SET_FIELD(&packet, sequence_flags, SEQUENCE_STARTS);
	output_packet(tracks->output, sequence, time, &packet);
}

void tracks_init(struct tracks *tracks, struct output *output, uint64_t time)
{
	*tracks = (struct tracks){ .output = output, .last_text = WORD_COUNT - 1 };
	start_sequence(tracks, SEQUENCE_RECORDED, time);
	start_sequence(tracks, SEQUENCE_DERIVED, time);
}

uint64_t tracks_intern(struct tracks *tracks, uint64_t time, const char *text)
{
	Pb__InternedData__Text entry = PB__INTERNED_DATA__TEXT__INIT, *list = &entry;
	Pb__InternedData interned = PB__INTERNED_DATA__INIT;
	Pb__Packet packet = PB__PACKET__INIT;

	entry.iid = ++tracks->last_text;
	entry.text = (char *)text;
	interned.annotation_values = &list;
	interned.n_annotation_values = 1;
	packet.interned_data = &interned;
	output_packet(tracks->output, SEQUENCE_RECORDED, time, &packet);
	return entry.iid;
}

static uint64_t describe(struct tracks *tracks, uint64_t time, Pb__TrackDescriptor *track)
{
	Pb__Packet packet = PB__PACKET__INIT;

	track->uuid = ++tracks->last_uuid;
	packet.track_descriptor = track;
	output_packet(tracks->output, SEQUENCE_DESCRIPTORS, time, &packet);
	return track->uuid;
}

static uint64_t PRINTF_LIKE(5, 0)
	describe_named(struct tracks *tracks, uint64_t time, uint64_t parent,
		       Pb__TrackDescriptor__Counter *counter, const char *format, va_list arguments)
{
	Pb__TrackDescriptor track = PB__TRACK_DESCRIPTOR__INIT;
	char name[128];

	vsnprintf(name, sizeof(name), format, arguments);
	track.name = name;
	track.counter = counter;
	if (parent)
		SET_FIELD(&track, parent_uuid, parent);
	return describe(tracks, time, &track);
}

uint64_t tracks_add(struct tracks *tracks, uint64_t time, uint64_t parent, const char *format, ...)
{
	va_list arguments;
	uint64_t uuid;

	va_start(arguments, format);
	uuid = describe_named(tracks, time, parent, NULL, format, arguments);
	va_end(arguments);
	return uuid;
}

uint64_t tracks_of_thread(struct tracks *tracks, uint64_t time, struct task *task)
{
	if (!task->track) {
		Pb__TrackDescriptor__Thread thread = PB__TRACK_DESCRIPTOR__THREAD__INIT;
		Pb__TrackDescriptor track = PB__TRACK_DESCRIPTOR__INIT;

		thread.pid = (int32_t)task->tgid;
		thread.tid = (int32_t)task->tid;
		track.thread = &thread;
		task->track = describe(tracks, time, &track);
	}
	return task->track;
}

struct mark mark_begin(struct tracks *tracks, enum sequence sequence, uint64_t time, uint64_t track,
		       enum mark_type type, enum word name)
{
	struct mark mark = { .output = tracks->output };
	uint8_t *to;

	mark.packet = wire_open(output_reserve(mark.output, MARK_ROOM), TRACE_PACKET);
	to = wire_number(mark.packet, PACKET_TIMESTAMP, time);
	to = wire_number(to, PACKET_SEQUENCE_ID, sequence);
	mark.event = wire_open(to, PACKET_TRACK_EVENT);
	to = wire_number(mark.event, EVENT_TYPE, type);
	to = wire_number(to, EVENT_TRACK, track);
	mark.next = name ? wire_number(to, EVENT_NAME, name) : to;
	return mark;
}

static void annotate(struct mark *mark, enum word name, uint32_t field, uint64_t value)
{
	uint8_t *start = wire_open(mark->next, EVENT_ANNOTATION);

	mark->next = wire_close(start,
				wire_number(wire_number(start, NOTE_NAME, name), field, value));
}

void mark_number(struct mark *mark, enum word name, int64_t value)
{
	annotate(mark, name, NOTE_INT, (uint64_t)value);
}

void mark_flag(struct mark *mark, enum word name)
{
	annotate(mark, name, NOTE_BOOL, true);
}

void mark_interned(struct mark *mark, enum word name, uint64_t text)
{
	annotate(mark, name, NOTE_INTERNED, text);
}

void mark_text(struct mark *mark, enum word name, const char *text)
{
	uint8_t *start = wire_open(mark->next, EVENT_ANNOTATION);

	mark->next = wire_close(start, wire_bytes(wire_number(start, NOTE_NAME, name), NOTE_STRING,
						  text, strnlen(text, RS_MAX_TEXT + 8)));
}

void mark_end(struct mark *mark)
{
	mark->output->next = wire_close(mark->packet, wire_close(mark->event, mark->next));
}

struct counter counter_add(struct tracks *tracks, enum sequence sequence, uint64_t time,
			   uint64_t parent, enum counter_unit unit, const char *format, ...)
{
	Pb__TrackDescriptor__Counter descriptor = PB__TRACK_DESCRIPTOR__COUNTER__INIT;
	struct counter counter = { .sequence = sequence };
	va_list arguments;

	if (unit == UNIT_BYTES_PER_SECOND)
		descriptor.unit_name = (char *)"B/s";
	else
		SET_FIELD(&descriptor, unit, unit);
	va_start(arguments, format);
	counter.track = describe_named(tracks, time, parent, &descriptor, format, arguments);
	va_end(arguments);
	return counter;
}

void counter_set(struct tracks *tracks, struct counter *counter, uint64_t time, int64_t value)
{
	struct mark mark;

	if (counter->has_value && counter->value == value)
		return;
	counter->has_value = true;
	counter->value = value;
	mark = mark_begin(tracks, counter->sequence, time, counter->track, MARK_COUNTER, WORD_NONE);
	mark.next = wire_number(mark.next, EVENT_COUNTER_VALUE, (uint64_t)value);
	mark_end(&mark);
}

void counter_flush(struct tracks *tracks, struct counter *counter)
{
	if (counter->pending_time)
		counter_set(tracks, counter, counter->pending_time, counter->pending_value);
	counter->pending_time = 0;
}

void counter_sample(struct tracks *tracks, struct counter *counter, uint64_t time, int64_t value)
{
	if (!counter->has_value) {
		counter_set(tracks, counter, time, value);
		return;
	}
	if ((time ^ counter->pending_time) >> SAMPLE_PERIOD_SHIFT)
		counter_flush(tracks, counter);
	counter->pending_time = time;
	counter->pending_value = value;
}
