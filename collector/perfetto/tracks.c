// SPDX-License-Identifier: MIT
#include "perfetto/tracks.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "perfetto/wire.h"

/* Past this many ids, tracks_limit_texts() starts a new generation. */
#define MAX_KEPT_TEXTS 4096
#define TRACK_NAME_ROOM (RS_MAX_MARKER + sizeof(RS_CUT_MARK))

/* Resets a sequence, by a packet that voids all interned ids, and defines the static ones. */
static void start_sequence(struct tracks *tracks, enum sequence sequence, uint64_t time)
{
	Pb__InternedString texts[STR_COUNT - 1], *list[STR_COUNT - 1];
	Pb__InternedData interned = PB__INTERNED_DATA__INIT;
	Pb__PerfEvents__Timebase timebase = PB__PERF_EVENTS__TIMEBASE__INIT;
	Pb__PerfSampleDefaults samples = PB__PERF_SAMPLE_DEFAULTS__INIT;
	Pb__TracePacketDefaults defaults = PB__TRACE_PACKET_DEFAULTS__INIT;

	if (tracks->frequency && sequence == SEQUENCE_RECORDED) {
		timebase.frequency = tracks->frequency;
		timebase.name = (char *)"samples";
		samples.timebase = &timebase;
		defaults.perf_sample_defaults = &samples;
	}
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		pb__interned_string__init(&texts[i]);
		texts[i].iid = i + 1;
		texts[i].str = (char *)static_strings[i + 1];
		list[i] = &texts[i];
	}
	interned.event_categories = list;
	interned.n_event_categories = ARRAY_SIZE(list);
	interned.event_names = list;
	interned.n_event_names = ARRAY_SIZE(list);
	interned.debug_annotation_names = list;
	interned.n_debug_annotation_names = ARRAY_SIZE(list);
	interned.debug_annotation_string_values = list;
	interned.n_debug_annotation_string_values = ARRAY_SIZE(list);
	output_sequence_start(tracks->output, sequence, time, &interned, &defaults);
}

/* Starts SEQUENCE_RECORDED afresh. SEQUENCE_DERIVED has only static strings, and never needs to. */
static void start_generation(struct tracks *tracks, uint64_t time)
{
	tracks->last_text_id = STR_COUNT - 1;
	tracks->last_frame_id = 0;
	tracks->generation++;
	map_init(&tracks->texts);
	start_sequence(tracks, SEQUENCE_RECORDED, time);
}

void tracks_init(struct tracks *tracks, struct output *output, uint64_t time, uint32_t frequency)
{
	*tracks = (struct tracks){ .output = output, .frequency = frequency };
	start_generation(tracks, time);
	start_sequence(tracks, SEQUENCE_DERIVED, time);
}

void tracks_destroy(struct tracks *tracks)
{
	map_destroy_and_free(&tracks->texts);
}

bool tracks_limit_texts(struct tracks *tracks, uint64_t time)
{
	if (tracks->last_text_id < MAX_KEPT_TEXTS)
		return false;
	map_destroy_and_free(&tracks->texts);
	start_generation(tracks, time);
	return true;
}

/* An entry of tracks->texts. */
struct interned_text {
	uint32_t id;
	enum interned_kind kind;
	size_t size;
	char text[];
};

void write_interned_string(struct output *output, uint64_t time, uint32_t list, uint32_t id,
			   const char *text)
{
	const size_t size = strlen(text);
	const struct list_packet packet = list_packet_begin(
		output, time, TRACE_PACKET_INTERNED_DATA, list, MAX_SMALL_ENTRY + size);
	uint8_t *to = packet.fields;

	to = wire_number(to, INTERNED_STRING_IID, id);
	to = wire_bytes(to, INTERNED_STRING_STR, text, size);
	list_packet_end(output, &packet, to);
}

HOT uint32_t tracks_intern(struct tracks *tracks, uint64_t time, enum interned_kind kind,
			   struct text text)
{
	static const uint8_t lists[] = { [INTERNED_NAME] = INTERNED_DATA_EVENT_NAMES,
					 [INTERNED_KEY] = INTERNED_DATA_DEBUG_ANNOTATION_NAMES,
					 [INTERNED_VALUE] =
						 INTERNED_DATA_DEBUG_ANNOTATION_STRING_VALUES,
					 [INTERNED_SYMBOL] = INTERNED_DATA_KERNEL_SYMBOLS };
	struct map_entry *entry = map_insert(&tracks->texts, text_hash(text, kind));
	struct interned_text *kept = entry->pointer;

	if (kept && kept->kind == kind && kept->size == text.size &&
	    !memcmp(kept->text, text.start, text.size))
		return kept->id;

	/* Another text with the same hash is replaced. It will get a new id if it comes again. */
	free(kept);
	kept = xcalloc(1, sizeof(*kept) + text.size + 1);
	entry->pointer = kept;
	kept->id = ++tracks->last_text_id;
	kept->kind = kind;
	kept->size = text.size;
	memcpy(kept->text, text.start, text.size);
	write_interned_string(tracks->output, time, lists[kind], kept->id, kept->text);
	return kept->id;
}

/* A TrackDescriptor being written. Each thread may need some, so protobuf-c is too slow. */
struct descriptor {
	uint8_t *payload;
	uint8_t *next; /* where its next field goes */
};

/* Begins a TrackDescriptor with the next uuid. */
static struct descriptor descriptor_open(struct tracks *tracks)
{
	uint8_t *payload = packet_open(tracks->output, SEQUENCE_DESCRIPTORS,
				       TRACE_PACKET_TRACK_DESCRIPTOR,
				       MAX_SMALL_ENTRY + TRACK_NAME_ROOM);

	return (struct descriptor){
		.payload = payload,
		.next = wire_number(payload, TRACK_DESCRIPTOR_UUID, ++tracks->last_uuid),
	};
}

/* Completes it, and returns its uuid. */
static uint64_t descriptor_close(struct tracks *tracks, uint64_t time, struct descriptor track)
{
	packet_close(tracks->output, SEQUENCE_DESCRIPTORS, time, track.payload, track.next);
	return tracks->last_uuid;
}

/* Begins the descriptor of a track with a formatted name. */
static struct descriptor PRINTF_LIKE(3, 0)
	descriptor_open_named(struct tracks *tracks, uint64_t parent, const char *format,
			      va_list arguments)
{
	struct descriptor track = descriptor_open(tracks);
	char name[TRACK_NAME_ROOM];

	vsnprintf(name, sizeof(name), format, arguments);
	track.next = wire_string(track.next, TRACK_DESCRIPTOR_NAME, name);
	if (parent)
		track.next = wire_number(track.next, TRACK_DESCRIPTOR_PARENT_UUID, parent);
	return track;
}

uint64_t tracks_add(struct tracks *tracks, uint64_t time, uint64_t parent, const char *format, ...)
{
	struct descriptor track;
	va_list arguments;

	va_start(arguments, format);
	track = descriptor_open_named(tracks, parent, format, arguments);
	va_end(arguments);
	return descriptor_close(tracks, time, track);
}

uint64_t tracks_of_thread(struct tracks *tracks, uint64_t time, struct task *task)
{
	struct descriptor track;
	uint8_t *thread, *to;

	if (task->track)
		return task->track;
	track = descriptor_open(tracks);
	thread = wire_open(track.next, TRACK_DESCRIPTOR_THREAD);
	to = wire_number(thread, THREAD_DESCRIPTOR_PID, task->tgid);
	to = wire_number(to, THREAD_DESCRIPTOR_TID, task->tid);
	track.next = wire_close_short(thread, to);
	task->track = descriptor_close(tracks, time, track);
	return task->track;
}

uint64_t tracks_of_process(struct tracks *tracks, uint64_t time, struct task *process)
{
	struct descriptor track;
	uint8_t *fields, *to;

	if (process->process_track)
		return process->process_track;
	track = descriptor_open(tracks);
	fields = wire_open(track.next, TRACK_DESCRIPTOR_PROCESS);
	to = wire_number(fields, PROCESS_DESCRIPTOR_PID, process->tid);
	track.next = wire_close_short(fields, to);
	process->process_track = descriptor_close(tracks, time, track);
	return process->process_track;
}

uint64_t lanes_add(struct lanes *lanes, struct tracks *tracks, uint64_t time, uint64_t parent,
		   struct text name)
{
	lanes->free = xreallocarray(lanes->free, lanes->count, lanes->count + 1,
				    sizeof(*lanes->free));
	lanes->count++;
	return tracks_add(tracks, time, parent, "%.*s", (int)name.size, name.start);
}

void lanes_destroy(struct lanes *lanes)
{
	free(lanes->free);
}

struct te_builder te_open(struct tracks *tracks, enum sequence sequence, uint64_t time,
			  uint64_t track, enum te_type type, uint32_t name)
{
	return te_open_inline(tracks->output, sequence, time, track, type, name);
}

void te_begin_wait(struct tracks *tracks, uint64_t track, uint64_t time, const char *blocker)
{
	struct te_builder builder;

	if (!tracks->has_waits)
		start_sequence(tracks, SEQUENCE_BACKDATED, time);
	tracks->has_waits = true;
	builder = te_open(tracks, SEQUENCE_BACKDATED, time, track, TE_SLICE_BEGIN,
			  blocker ? STR_NONE : STR_WAIT);
	/* This sequence interns only the static strings, so the function's name is written out. */
	if (blocker)
		builder.next = wire_bytes(builder.next, TRACK_EVENT_NAME, blocker,
					  strnlen(blocker, MAX_INLINE_TEXT));
	te_category(&builder, STR_WAIT);
	te_close(&builder);
}

void te_end(struct tracks *tracks, uint64_t time, uint64_t track)
{
	struct te_builder builder = te_open(tracks, SEQUENCE_RECORDED, time, track, TE_SLICE_END,
					    STR_NONE);

	te_close(&builder);
}

void te_cut(struct tracks *tracks, uint64_t time, uint64_t track)
{
	struct te_builder builder = te_open(tracks, SEQUENCE_RECORDED, time, track, TE_SLICE_END,
					    STR_NONE);

	te_flag(&builder, STR_CUT);
	te_close(&builder);
}

struct counter counter_add(struct tracks *tracks, enum sequence sequence, uint64_t time,
			   uint64_t parent, enum counter_unit unit, const char *format, ...)
{
	struct descriptor track;
	uint8_t *fields, *to;
	va_list arguments;

	va_start(arguments, format);
	track = descriptor_open_named(tracks, parent, format, arguments);
	va_end(arguments);
	fields = wire_open(track.next, TRACK_DESCRIPTOR_COUNTER);
	to = fields;
	if (unit == UNIT_BYTES_PER_SECOND)
		to = wire_string(to, COUNTER_DESCRIPTOR_UNIT_NAME, "B/s");
	else if (unit != UNIT_NONE)
		to = wire_number(to, COUNTER_DESCRIPTOR_UNIT, unit);
	track.next = wire_close_short(fields, to);
	return (struct counter){ .track = descriptor_close(tracks, time, track),
				 .sequence = sequence };
}

void counter_set(struct tracks *tracks, struct counter *counter, uint64_t time, int64_t value)
{
	struct te_builder builder;

	if (counter->has_value && counter->value == value)
		return;
	counter->has_value = true;
	counter->value = value;
	builder = te_open_inline(tracks->output, counter->sequence, time, counter->track,
				 TE_COUNTER, STR_NONE);
	te_counter_value(&builder, value);
	te_close_inline(&builder);
}

struct extra_counter extra_counter_of(struct counter counter)
{
	struct extra_counter extra = { .track = counter.track };
	uint8_t *to = extra.start.bytes;

	to = wire_number(to, TRACK_EVENT_EXTRA_COUNTER_TRACK_UUIDS, counter.track);
	wire_snippet_end(&extra.start, wire_tag(to, TRACK_EVENT_EXTRA_COUNTER_VALUES, WIRE_VARINT));
	return extra;
}

void counter_flush(struct tracks *tracks, struct counter *counter)
{
	if (counter->period_end)
		counter_set(tracks, counter, counter->pending_time, counter->pending_value);
	counter->period_end = 0;
}

void counter_start_period(struct tracks *tracks, struct counter *counter, uint64_t time,
			  int64_t value)
{
	/* A counter's first value is written at once, so that its track starts on time. */
	if (!counter->has_value) {
		counter_set(tracks, counter, time, value);
		return;
	}
	counter_flush(tracks, counter);
	counter->period_end = ((time >> SAMPLE_PERIOD_SHIFT) + 1) << SAMPLE_PERIOD_SHIFT;
	counter->pending_time = time;
	counter->pending_value = value;
}
