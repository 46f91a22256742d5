// SPDX-License-Identifier: MIT
#include "perfetto/track_events.h"

#include <stdio.h>

#include "perfetto/frames.h"

#define MAX_TEXT ((size_t)16 << 10)
#define MAX_DERIVED_TEXT 32
#define MAX_NOTE_NAME 64

/* SEQUENCE_DERIVED has only the words. */
static uint32_t id_of(struct tracks *tracks, enum sequence sequence, uint64_t time,
		      enum interned_kind kind, struct label label)
{
	if (label.word || sequence != SEQUENCE_RECORDED)
		return label.word;
	label.text.size = MIN(label.text.size, MAX_TEXT);
	return tracks_intern(tracks, time, kind, label.text);
}

static void mark_note(struct mark *mark, const struct note *note, uint32_t name, uint32_t value)
{
	static const uint8_t fields[] = {
		[NOTE_NUMBER] = ANNOTATION_INT,
		[NOTE_UNSIGNED] = ANNOTATION_UINT,
		[NOTE_FLAG] = ANNOTATION_BOOL,
	};
	char text[MAX_DERIVED_TEXT];

	if (note->kind == NOTE_REAL) {
		mark_real_note(mark, name, note->real);
	} else if (note->kind != NOTE_TEXT) {
		mark_annotate(mark, name, fields[note->kind], (uint64_t)note->number);
	} else if (value) {
		mark_interned(mark, name, value);
	} else {
		copy_text(text, sizeof(text), note->value.text.start, note->value.text.size);
		mark_text(mark, name, text);
	}
}

void write_remark(struct tracks *tracks, enum sequence sequence, uint64_t time, uint64_t track,
		  const struct remark *remark)
{
	const uint32_t name = remark->name.text.size ?
				      id_of(tracks, sequence, time, INTERNED_NAME, remark->name) :
				      0;
	uint32_t names[MAX_NOTES], values[MAX_NOTES];
	struct mark mark;

	for (size_t i = 0; i < remark->note_count; i++) {
		const struct note *note = &remark->notes[i];

		names[i] = id_of(tracks, sequence, time, INTERNED_KEY, note->name);
		values[i] = 0;
		if (note->stack && sequence == SEQUENCE_RECORDED)
			values[i] = tracks_intern_stack(tracks, time, note->stack);
		else if (note->kind == NOTE_TEXT)
			values[i] = id_of(tracks, sequence, time, INTERNED_VALUE, note->value);
	}

	if (remark->type == MARK_END && remark_has(remark, WORD_WAIT_NS)) {
		const uint64_t length = (uint64_t)remark_note(remark, WORD_WAIT_NS)->number;
		const struct callstack *stack = remark_note(remark, WORD_STACK)->stack;

		mark_wait_begins(tracks, track, time - MIN(length, time),
				 stack ? stack->blocker : NULL);
	}
	mark = mark_begin(tracks, sequence, time, track, remark->type, name);
	if (remark->category)
		mark_category(&mark, remark->category);
	if (remark->has_flow)
		mark_flow(&mark, remark->flow, remark->ends_flow);
	if (remark->type == MARK_COUNTER && remark->value.kind == NOTE_REAL)
		mark_real(&mark, remark->value.real);
	else if (remark->type == MARK_COUNTER)
		mark_count(&mark, remark->value.number);
	for (size_t i = 0; i < remark->note_count; i++)
		if (names[i])
			mark_note(&mark, &remark->notes[i], names[i], values[i]);
	mark_end(&mark);
}

void spans_cut(struct spans *spans, struct tracks *tracks, uint64_t time, size_t depth)
{
	for (; spans->depth > depth; spans->depth--)
		mark_cut(tracks, time, spans->track);
}

static uint32_t hash_of(const struct note *note)
{
	return (uint32_t)text_hash(note->name.text, 0);
}

static bool span_has(const struct span *span, const struct note *note)
{
	for (size_t i = 0; i < MAX_SPAN_NOTES; i++)
		if (span->note_names[i] == hash_of(note))
			return true;
	return false;
}

/* Perfetto keeps one argument of each name for a slice, so an end's gets another name. */
static void end_span(struct spans *spans, struct tracks *tracks, uint64_t time,
		     struct remark *remark)
{
	const struct span *span = &spans->open[--spans->depth];
	char names[MAX_NOTES][MAX_NOTE_NAME];

	for (size_t i = 0; i < remark->note_count; i++) {
		struct label *name = &remark->notes[i].name;

		if (!span_has(span, &remark->notes[i]))
			continue;
		snprintf(names[i], sizeof(names[i]), "end_%.*s", (int)name->text.size,
			 name->text.start);
		*name = (struct label){ text_of(names[i]), WORD_NONE };
	}
	write_remark(tracks, SEQUENCE_RECORDED, time, spans->track, remark);
}

void spans_take(struct spans *spans, struct tracks *tracks, uint64_t time, struct remark *remark)
{
	struct span span = { .name = text_hash(remark->name.text, 0) };
	size_t depth = spans->depth;

	while (remark->type == MARK_END && depth && spans->open[depth - 1].name != span.name)
		depth--;
	if (remark->type == MARK_END && depth) {
		spans_cut(spans, tracks, time, depth);
		end_span(spans, tracks, time, remark);
		return;
	}
	if (remark->type == MARK_BEGIN && depth < MAX_SPAN_DEPTH) {
		for (size_t i = 0; i < MIN(remark->note_count, MAX_SPAN_NOTES); i++)
			span.note_names[i] = hash_of(&remark->notes[i]);
		spans->open[spans->depth++] = span;
	} else if (remark->type != MARK_INSTANT) {
		remark_add_flag(remark, remark->type == MARK_END ? WORD_UNPAIRED_END : WORD_CUT);
		remark->type = MARK_INSTANT;
	}
	write_remark(tracks, SEQUENCE_RECORDED, time, spans->track, remark);
}
