// SPDX-License-Identifier: MIT
#include "perfetto/track_events.h"

#include <stdio.h>

#include "perfetto/frames.h"

/* Longer strings are cut. */
#define MAX_INTERNED_TEXT ((size_t)16 << 10)
#define MAX_DERIVED_TEXT 32
#define MAX_ANNOTATION_NAME 64

/* Returns the string's id, or 0 if it can have none: only SEQUENCE_RECORDED interns new strings. */
static uint32_t id_of(struct tracks *tracks, enum sequence sequence, uint64_t time,
		      enum interned_kind kind, struct interned_string string)
{
	if (string.id || sequence != SEQUENCE_RECORDED)
		return string.id;
	return tracks_intern(tracks, time, kind, text_first(string.text, MAX_INTERNED_TEXT));
}

/* Returns the id of an annotation's value, or 0 if that is to be written out. */
static uint32_t value_id_of(struct tracks *tracks, enum sequence sequence, uint64_t time,
			    const struct annotation *annotation)
{
	if (annotation->stack && sequence == SEQUENCE_RECORDED)
		return tracks_intern_stack(tracks, time, annotation->stack);
	if (annotation->kind == VALUE_STRING)
		return id_of(tracks, sequence, time, INTERNED_VALUE, annotation->value);
	return 0;
}

static void add_annotation(struct te_builder *builder, const struct annotation *annotation,
			   uint32_t name_id, uint32_t value_id)
{
	static const uint8_t fields[] = {
		[VALUE_INT] = DEBUG_ANNOTATION_INT_VALUE,
		[VALUE_UINT] = DEBUG_ANNOTATION_UINT_VALUE,
		[VALUE_HEX] = DEBUG_ANNOTATION_POINTER_VALUE,
		[VALUE_BOOL] = DEBUG_ANNOTATION_BOOL_VALUE,
	};
	char text[MAX_DERIVED_TEXT];

	if (annotation->kind == VALUE_DOUBLE) {
		te_double(builder, name_id, annotation->real);
	} else if (annotation->kind != VALUE_STRING) {
		te_annotate(builder, name_id, fields[annotation->kind],
			    (uint64_t)annotation->number);
	} else if (value_id) {
		te_interned(builder, name_id, value_id);
	} else {
		copy_text(text, sizeof(text), annotation->value.text.start,
			  annotation->value.text.size);
		te_string(builder, name_id, text);
	}
}

/* A reader yields only the end of a wait, so its begin is made again from that. */
static void write_wait_begin(struct tracks *tracks, uint64_t end_time, uint64_t track,
			     const struct track_event *end)
{
	const uint64_t length = (uint64_t)track_event_find(end, STR_WAIT_NS)->number;
	const struct callstack *stack = track_event_find(end, STR_STACK)->stack;

	te_begin_wait(tracks, track, end_time - MIN(length, end_time),
		      stack ? stack->blocker : NULL);
}

void write_track_event(struct tracks *tracks, enum sequence sequence, uint64_t time, uint64_t track,
		       const struct track_event *te)
{
	uint32_t name_ids[MAX_ANNOTATIONS], value_ids[MAX_ANNOTATIONS];
	uint32_t name = STR_NONE, callstack = 0;
	struct te_builder builder;

	/* Interning writes packets, so it must all be done before the event's own is opened. */
	if (te->name.text.size)
		name = id_of(tracks, sequence, time, INTERNED_NAME, te->name);
	for (size_t i = 0; i < te->annotation_count; i++) {
		name_ids[i] = id_of(tracks, sequence, time, INTERNED_KEY, te->annotations[i].name);
		value_ids[i] = value_id_of(tracks, sequence, time, &te->annotations[i]);
	}
	if (te->callstack && sequence == SEQUENCE_RECORDED)
		callstack = tracks_intern_stack(tracks, time, te->callstack);
	if (te->type == TE_SLICE_END && !te->category && track_event_has(te, STR_WAIT_NS))
		write_wait_begin(tracks, time, track, te);

	builder = te_open(tracks, sequence, time, track, te->type, name);
	if (te->category)
		te_category(&builder, te->category);
	if (te->has_flow)
		te_flow(&builder, te->flow, te->ends_flow);
	if (callstack)
		te_callstack(&builder, callstack, te->weight);
	if (te->type == TE_COUNTER && te->value.kind == VALUE_DOUBLE)
		te_double_counter_value(&builder, te->value.real);
	else if (te->type == TE_COUNTER)
		te_counter_value(&builder, te->value.number);
	for (size_t i = 0; i < te->annotation_count; i++)
		if (name_ids[i])
			add_annotation(&builder, &te->annotations[i], name_ids[i], value_ids[i]);
	te_close(&builder);
}

void named_slices_cut(struct named_slices *slices, struct tracks *tracks, uint64_t time,
		      size_t depth)
{
	for (; slices->depth > depth; slices->depth--)
		te_cut(tracks, time, slices->track);
}

static uint32_t hash_of(const struct annotation *annotation)
{
	return (uint32_t)text_hash(annotation->name.text, 0);
}

static bool begin_had(const struct named_slice *slice, const struct annotation *annotation)
{
	for (size_t i = 0; i < MAX_BEGIN_ANNOTATIONS; i++)
		if (slice->annotation_hashes[i] == hash_of(annotation))
			return true;
	return false;
}

static void write_as_instant(const struct named_slices *slices, struct tracks *tracks,
			     uint64_t time, struct track_event *te, enum str_id reason)
{
	track_event_add_flag(te, reason);
	te->type = TE_INSTANT;
	write_track_event(tracks, SEQUENCE_RECORDED, time, slices->track, te);
}

static void add_begin(struct named_slices *slices, struct tracks *tracks, uint64_t time,
		      struct track_event *te)
{
	struct named_slice slice = { .name_hash = text_hash(te->name.text, 0) };

	if (slices->depth == MAX_NAMED_SLICE_DEPTH) {
		write_as_instant(slices, tracks, time, te, STR_CUT);
		return;
	}
	for (size_t i = 0; i < MIN(te->annotation_count, MAX_BEGIN_ANNOTATIONS); i++)
		slice.annotation_hashes[i] = hash_of(&te->annotations[i]);
	slices->open[slices->depth++] = slice;
	write_track_event(tracks, SEQUENCE_RECORDED, time, slices->track, te);
}

static void add_end(struct named_slices *slices, struct tracks *tracks, uint64_t time,
		    struct track_event *te)
{
	const uint64_t name_hash = text_hash(te->name.text, 0);
	char new_names[MAX_ANNOTATIONS][MAX_ANNOTATION_NAME];
	size_t depth = slices->depth;

	while (depth && slices->open[depth - 1].name_hash != name_hash)
		depth--;
	if (!depth) {
		write_as_instant(slices, tracks, time, te, STR_UNPAIRED_END);
		return;
	}
	named_slices_cut(slices, tracks, time, depth);
	slices->depth--;

	/* Perfetto keeps one annotation of each name for a slice, so the end's is renamed. */
	for (size_t i = 0; i < te->annotation_count; i++) {
		struct interned_string *name = &te->annotations[i].name;

		if (!begin_had(&slices->open[depth - 1], &te->annotations[i]))
			continue;
		snprintf(new_names[i], sizeof(new_names[i]), "end_%.*s", (int)name->text.size,
			 name->text.start);
		*name = (struct interned_string){ text_of(new_names[i]), STR_NONE };
	}
	write_track_event(tracks, SEQUENCE_RECORDED, time, slices->track, te);
}

void named_slices_add(struct named_slices *slices, struct tracks *tracks, uint64_t time,
		      struct track_event *te)
{
	if (te->type == TE_SLICE_BEGIN)
		add_begin(slices, tracks, time, te);
	else if (te->type == TE_SLICE_END)
		add_end(slices, tracks, time, te);
	else if (te->type == TE_INSTANT)
		write_track_event(tracks, SEQUENCE_RECORDED, time, slices->track, te);
	else
		write_as_instant(slices, tracks, time, te, STR_CUT);
}
