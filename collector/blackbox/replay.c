// SPDX-License-Identifier: MIT
#include "blackbox/replay.h"

#include <stdlib.h>

struct replay replay_open(const struct box_ring *rings, uint64_t end)
{
	struct replay replay = { .count = rings->bank->header->ring_count, .end = end };

	replay.cursors = xcalloc(replay.count, sizeof(*replay.cursors));
	for (uint32_t cpu = 0; cpu < replay.count; cpu++) {
		box_cursor_init(&replay.cursors[cpu], &rings[cpu]);
		box_cursor_next(&replay.cursors[cpu]);
	}
	return replay;
}

const struct box_cursor *replay_next(struct replay *replay)
{
	struct box_cursor *first = NULL;

	if (replay->current)
		box_cursor_next(replay->current);
	for (struct box_cursor *each = replay->cursors; each < replay->cursors + replay->count;
	     each++)
		if (each->kind != BOX_END && each->event.time <= replay->end &&
		    (!first || each->event.time < first->event.time))
			first = each;
	replay->current = first;
	if (!first)
		free(replay->cursors);
	return first;
}
