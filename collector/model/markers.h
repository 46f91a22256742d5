/* SPDX-License-Identifier: MIT */
/* Reads what an application wrote to the marker device. docs/markers.md has the grammar. */
#ifndef MODEL_MARKERS_H
#define MODEL_MARKERS_H

#include "base/text.h"

enum marker_kind {
	MARKER_BEGIN,
	MARKER_END,
	MARKER_INSTANT,
	MARKER_COUNTER,
	MARKER_ASYNC_BEGIN,
	MARKER_ASYNC_END,
	MARKER_FLOW,
	MARKER_FLOW_LAST, /* the step that ends a flow */
};

struct marker {
	enum marker_kind kind;
	bool is_shared; /* its track is common to all of the user's processes */
	struct text name; /* points into the text that was parsed */
	struct text
		track; /* likewise. It is empty unless the marker names a track of its process. */
	uint64_t id; /* of an async slice or a flow */

	/* A counter's value is @count if it is a whole number, and otherwise @real. */
	bool is_whole_number;
	int64_t count;
	double real;
};

/*
 * Parses @text into @marker. Returns false if it is malformed. If the module has cut the text short
 * (@is_cut), a marker that ends in its name is accepted, and one that ends in a number is not.
 */
bool marker_parse(struct marker *marker, struct text text, bool is_cut);

/* Makes @marker an instant that is named by all of @text. Returns false if that is empty. */
bool marker_from_free_text(struct marker *marker, struct text text);

#endif
