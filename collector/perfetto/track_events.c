// SPDX-License-Identifier: MIT
#include "perfetto/track_events.h"

#include <stdio.h>

#include "perfetto/frames.h"

#define MAX_TEXT ((size_t)16 << 10)
#define MAX_DERIVED_TEXT 32
#define MAX_NOTE_NAME 64

/* SEQUENCE_DERIVED has only the words. */
static uint32_t id_of(struct tracks *tracks, enum sequence sequence, uint64_t time,
		      enum interned_kind kind, struct interned_string label)
{
	if (label.id || sequence != SEQUENCE_RECORDED)
		return label.id;
	label.text.size = MIN(label.text.size, MAX_TEXT);
	return tracks_intern(tracks, time, kind, label.text);
}

static void mark_note(struct te_builder *builder, const struct annotation *annotation,
		      uint32_t name, uint32_t value)
{
	static const uint8_t fields[] = {
		[VALUE_INT] = DEBUG_ANNOTATION_INT_VALUE,
		[VALUE_UINT] = DEBUG_ANNOTATION_UINT_VALUE,
		[VALUE_BOOL] = DEBUG_ANNOTATION_BOOL_VALUE,
	};
	char text[MAX_DERIVED_TEXT];

	if (annotation->kind == VALUE_DOUBLE) {
		te_double(builder, name, annotation->real);
	} else if (annotation->kind != VALUE_STRING) {
		te_annotate(builder, name, fields[annotation->kind], (uint64_t)annotation->number);
	} else if (value) {
		te_interned(builder, name, value);
	} else {
		copy_text(text, sizeof(text), annotation->value.text.start,
			  annotation->value.text.size);
		te_string(builder, name, text);
	}
}

void write_track_event(struct tracks *tracks, enum sequence sequence, uint64_t time, uint64_t track,
		       const struct track_event *te)
{
	const uint32_t name = te->name.text.size ?
				      id_of(tracks, sequence, time, INTERNED_NAME, te->name) :
				      0;
	uint32_t names[MAX_ANNOTATIONS], values[MAX_ANNOTATIONS];
	struct te_builder builder;

	for (size_t i = 0; i < te->annotation_count; i++) {
		const struct annotation *annotation = &te->annotations[i];

		names[i] = id_of(tracks, sequence, time, INTERNED_KEY, annotation->name);
		values[i] = 0;
		if (annotation->stack && sequence == SEQUENCE_RECORDED)
			values[i] = tracks_intern_stack(tracks, time, annotation->stack);
		else if (annotation->kind == VALUE_STRING)
			values[i] = id_of(tracks, sequence, time, INTERNED_VALUE,
					  annotation->value);
	}

	if (te->type == TE_SLICE_END && track_event_has(te, STR_WAIT_NS)) {
		const uint64_t length = (uint64_t)track_event_find(te, STR_WAIT_NS)->number;
		const struct callstack *stack = track_event_find(te, STR_STACK)->stack;

		te_begin_wait(tracks, track, time - MIN(length, time),
			      stack ? stack->blocker : NULL);
	}
	builder = te_begin(tracks, sequence, time, track, te->type, name);
	if (te->category)
		te_category(&builder, te->category);
	if (te->has_flow)
		te_flow(&builder, te->flow, te->ends_flow);
	if (te->type == TE_COUNTER && te->value.kind == VALUE_DOUBLE)
		te_double_counter_value(&builder, te->value.real);
	else if (te->type == TE_COUNTER)
		te_counter_value(&builder, te->value.number);
	for (size_t i = 0; i < te->annotation_count; i++)
		if (names[i])
			mark_note(&builder, &te->annotations[i], names[i], values[i]);
	te_close(&builder);
}

void named_slices_cut(struct named_slices *spans, struct tracks *tracks, uint64_t time,
		      size_t depth)
{
	for (; spans->depth > depth; spans->depth--)
		te_cut(tracks, time, spans->track);
}

static uint32_t hash_of(const struct annotation *annotation)
{
	return (uint32_t)text_hash(annotation->name.text, 0);
}

static bool span_has(const struct span *span, const struct annotation *annotation)
{
	for (size_t i = 0; i < MAX_SPAN_ANNOTATIONS; i++)
		if (span->annotation_names[i] == hash_of(annotation))
			return true;
	return false;
}

/* Perfetto keeps one argument of each name for a slice, so an end's gets another name. */
static void end_span(struct named_slices *spans, struct tracks *tracks, uint64_t time,
		     struct track_event *te)
{
	const struct span *span = &spans->open[--spans->depth];
	char names[MAX_ANNOTATIONS][MAX_NOTE_NAME];

	for (size_t i = 0; i < te->annotation_count; i++) {
		struct interned_string *name = &te->annotations[i].name;

		if (!span_has(span, &te->annotations[i]))
			continue;
		snprintf(names[i], sizeof(names[i]), "end_%.*s", (int)name->text.size,
			 name->text.start);
		*name = (struct interned_string){ text_of(names[i]), STR_NONE };
	}
	write_track_event(tracks, SEQUENCE_RECORDED, time, spans->track, te);
}

void named_slices_add(struct named_slices *spans, struct tracks *tracks, uint64_t time,
		      struct track_event *te)
{
	struct span span = { .name = text_hash(te->name.text, 0) };
	size_t depth = spans->depth;

	while (te->type == TE_SLICE_END && depth && spans->open[depth - 1].name != span.name)
		depth--;
	if (te->type == TE_SLICE_END && depth) {
		named_slices_cut(spans, tracks, time, depth);
		end_span(spans, tracks, time, te);
		return;
	}
	if (te->type == TE_SLICE_BEGIN && depth < MAX_SPAN_DEPTH) {
		for (size_t i = 0; i < MIN(te->annotation_count, MAX_SPAN_ANNOTATIONS); i++)
			span.annotation_names[i] = hash_of(&te->annotations[i]);
		spans->open[spans->depth++] = span;
	} else if (te->type != TE_INSTANT) {
		track_event_add_flag(te, te->type == TE_SLICE_END ? STR_UNPAIRED_END : STR_CUT);
		te->type = TE_INSTANT;
	}
	write_track_event(tracks, SEQUENCE_RECORDED, time, spans->track, te);
}
