/* SPDX-License-Identifier: MIT */
/* Perfetto's TrackEvent, decoded: a slice's begin or end, an instant, or a counter's value. */
#ifndef MODEL_TRACK_EVENT_H
#define MODEL_TRACK_EVENT_H

#include "model/static_strings.h"

#define MAX_ANNOTATIONS 128

/* These have the values of Perfetto's TrackEvent.Type. */
enum te_type { TE_SLICE_BEGIN = 1, TE_SLICE_END, TE_INSTANT, TE_COUNTER };

struct interned_string {
	struct text text;
	enum str_id id; /* STR_NONE unless the text is known to be a static string */
};

/* Returns a static string with its id. */
static inline struct interned_string static_string(enum str_id id)
{
	return (struct interned_string){ text_of(static_strings[id]), id };
}

/* VALUE_HEX is Perfetto's pointer_value, which is any number that reads best in hex. */
enum value_type { VALUE_INT, VALUE_UINT, VALUE_HEX, VALUE_BOOL, VALUE_DOUBLE, VALUE_STRING };

/* A named value on a TrackEvent: Perfetto's DebugAnnotation, which its UI calls an argument. */
struct annotation {
	struct interned_string name;
	enum value_type kind;
	union {
		int64_t number; /* of the kinds up to VALUE_BOOL */
		double real; /* of VALUE_DOUBLE */
	};
	struct interned_string value; /* of VALUE_STRING */
	struct callstack *stack; /* the callstack that the string describes, or NULL */
};

/* A track_event does not own its strings or callstacks. */
struct track_event {
	enum te_type type;
	struct interned_string name;
	enum str_id category;
	bool has_flow;
	bool ends_flow; /* it is the last step of its flow */
	uint64_t flow; /* the flow's id */
	struct callstack *callstack; /* for Perfetto's flame graphs, or NULL */
	double weight; /* of that callstack, or 0 */
	struct annotation value; /* of a TE_COUNTER; it has no name */
	size_t annotation_count;
	struct annotation annotations[MAX_ANNOTATIONS];
};

/* Makes @te an event with no annotations. The large array is left as it is, for speed. */
static inline void track_event_init(struct track_event *te, enum te_type type, struct text name)
{
	memset(te, 0, offsetof(struct track_event, annotations));
	te->type = type;
	te->name.text = name;
}

/* Adds an annotation, unless @te has MAX_ANNOTATIONS already. */
static inline void track_event_add(struct track_event *te, struct annotation annotation)
{
	if (te->annotation_count < MAX_ANNOTATIONS)
		te->annotations[te->annotation_count++] = annotation;
}

/* Adds an annotation with an integer. */
static inline void track_event_add_int(struct track_event *te, enum str_id name, int64_t number)
{
	track_event_add(te, (struct annotation){ .name = static_string(name), .number = number });
}

/* Adds an annotation that borrows @text. */
static inline void track_event_add_text(struct track_event *te, enum str_id name, struct text text)
{
	track_event_add(te, (struct annotation){ .name = static_string(name),
						 .kind = VALUE_STRING,
						 .value.text = text });
}

/* Adds an annotation that is true. */
static inline void track_event_add_flag(struct track_event *te, enum str_id name)
{
	track_event_add(te, (struct annotation){
				    .name = static_string(name), .kind = VALUE_BOOL, .number = 1 });
}

/* Returns the annotation called @name, or else one whose values are 0 and "". Never NULL. */
static inline const struct annotation *track_event_find(const struct track_event *te,
							enum str_id name)
{
	static const struct annotation none = { .value.text.start = "" };

	for (size_t i = 0; i < te->annotation_count; i++)
		if (te->annotations[i].name.id == name)
			return &te->annotations[i];
	return &none;
}

/* Returns whether @te has an annotation called @name. */
static inline bool track_event_has(const struct track_event *te, enum str_id name)
{
	return track_event_find(te, name)->name.id;
}

#endif
