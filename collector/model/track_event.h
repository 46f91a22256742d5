/* SPDX-License-Identifier: MIT */
/* Something said on a track, as a file holds it: a slice's begin or end, an instant or a value. */
#ifndef MODEL_TRACK_EVENT_H
#define MODEL_TRACK_EVENT_H

#include "model/static_strings.h"

#define MAX_ANNOTATIONS 128

enum te_type { TE_SLICE_BEGIN = 1, TE_SLICE_END, TE_INSTANT, TE_COUNTER };

/* A text, and the word that it is if it is known to be one. */
struct interned_string {
	struct text text;
	enum str_id id;
};

static inline struct interned_string static_string(enum str_id word)
{
	return (struct interned_string){ text_of(static_strings[word]), word };
}

enum value_type { VALUE_INT, VALUE_UINT, VALUE_BOOL, VALUE_DOUBLE, VALUE_STRING };

/* An argument. */
struct annotation {
	struct interned_string name;
	enum value_type kind;
	union {
		int64_t number;
		double real;
	};
	struct interned_string value;
	struct callstack *stack; /* if that is what the text describes */
};

/* Its texts are only lent. */
struct track_event {
	enum te_type type;
	struct interned_string name;
	enum str_id category;
	bool has_flow;
	bool ends_flow;
	uint64_t flow;
	struct annotation value; /* of a counter */
	size_t annotation_count;
	struct annotation annotations[MAX_ANNOTATIONS];
};

static inline void track_event_init(struct track_event *te, enum te_type type, struct text name)
{
	memset(te, 0, offsetof(struct track_event, annotations));
	te->type = type;
	te->name.text = name;
}

/* Past the limit it is left out. */
static inline void track_event_add(struct track_event *te, struct annotation annotation)
{
	if (te->annotation_count < MAX_ANNOTATIONS)
		te->annotations[te->annotation_count++] = annotation;
}

static inline void track_event_add_int(struct track_event *te, enum str_id name, int64_t number)
{
	track_event_add(te, (struct annotation){ .name = static_string(name), .number = number });
}

static inline void track_event_add_flag(struct track_event *te, enum str_id name)
{
	track_event_add(te, (struct annotation){
				    .name = static_string(name), .kind = VALUE_BOOL, .number = 1 });
}

/* Returns an empty one, whose name is no word, if there is none. */
static inline const struct annotation *track_event_find(const struct track_event *te,
							enum str_id name)
{
	static const struct annotation none = { .value.text.start = "" };

	for (size_t i = 0; i < te->annotation_count; i++)
		if (te->annotations[i].name.id == name)
			return &te->annotations[i];
	return &none;
}

static inline bool track_event_has(const struct track_event *te, enum str_id name)
{
	return track_event_find(te, name)->name.id;
}

#endif
