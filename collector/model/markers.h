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
	MARKER_FLOW_LAST,
};

struct marker {
	enum marker_kind kind;
	bool is_shared; /* by all of the user's processes */
	struct text name;
	uint64_t id; /* of an async slice or a flow */
	bool is_whole_number;
	int64_t count;
	double real;
};

/* Returns false if it is malformed. Of text that @is_cut, only a name may be missing. */
bool marker_parse(struct marker *marker, struct text text, bool is_cut);

#endif
