// SPDX-License-Identifier: MIT
/* The input is a marker, which an application without privilege can write. */
#include "fuzz.h"
#include "model/markers.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *text = (const char *)data;
	struct marker marker;

	for (int is_cut = 0; is_cut < 2; is_cut++) {
		if (!marker_parse(&marker, (struct text){ text, size }, is_cut))
			continue;
		assert(marker.name.start >= text &&
		       marker.name.start + marker.name.size <= text + size);
		assert(!memchr(marker.name.start, '\0', marker.name.size));
		assert(marker.name.size || marker.kind == MARKER_END || marker.track.size);
	}
	if (marker_from_free_text(&marker, (struct text){ text, size }))
		assert(marker.name.size && !memchr(marker.name.start, '\0', marker.name.size));
	return 0;
}
