/* SPDX-License-Identifier: MIT */
/* Something said on a track, as a file holds it: a slice's begin or end, an instant or a value. */
#ifndef MODEL_TRACK_EVENT_H
#define MODEL_TRACK_EVENT_H

#include "model/static_strings.h"

#define MAX_NOTES 128

enum mark_type { MARK_BEGIN = 1, MARK_END, MARK_INSTANT, MARK_COUNTER };

/* A text, and the word that it is if it is known to be one. */
struct label {
	struct text text;
	enum word word;
};

static inline struct label label_of_word(enum word word)
{
	return (struct label){ text_of(words[word]), word };
}

enum note_kind { NOTE_NUMBER, NOTE_UNSIGNED, NOTE_FLAG, NOTE_REAL, NOTE_TEXT };

/* An argument. */
struct note {
	struct label name;
	enum note_kind kind;
	union {
		int64_t number;
		double real;
	};
	struct label value;
	struct callstack *stack; /* if that is what the text describes */
};

/* Its texts are only lent. */
struct remark {
	enum mark_type type;
	struct label name;
	enum word category;
	bool has_flow;
	bool ends_flow;
	uint64_t flow;
	struct note value; /* of a counter */
	size_t note_count;
	struct note notes[MAX_NOTES];
};

static inline void remark_init(struct remark *remark, enum mark_type type, struct text name)
{
	memset(remark, 0, offsetof(struct remark, notes));
	remark->type = type;
	remark->name.text = name;
}

/* Past the limit it is left out. */
static inline void remark_add(struct remark *remark, struct note note)
{
	if (remark->note_count < MAX_NOTES)
		remark->notes[remark->note_count++] = note;
}

static inline void remark_add_number(struct remark *remark, enum word name, int64_t number)
{
	remark_add(remark, (struct note){ .name = label_of_word(name), .number = number });
}

static inline void remark_add_flag(struct remark *remark, enum word name)
{
	remark_add(remark,
		   (struct note){ .name = label_of_word(name), .kind = NOTE_FLAG, .number = 1 });
}

/* Returns an empty one, whose name is no word, if there is none. */
static inline const struct note *remark_note(const struct remark *remark, enum word name)
{
	static const struct note none = { .value.text.start = "" };

	for (size_t i = 0; i < remark->note_count; i++)
		if (remark->notes[i].name.word == name)
			return &remark->notes[i];
	return &none;
}

static inline bool remark_has(const struct remark *remark, enum word name)
{
	return remark_note(remark, name)->name.word;
}

#endif
