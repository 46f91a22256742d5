/* SPDX-License-Identifier: MIT */
/* The records of all of a bank's rings, in the order of their times. */
#ifndef BLACKBOX_REPLAY_H
#define BLACKBOX_REPLAY_H

#include "blackbox/cursor.h"

struct replay {
	struct box_cursor *cursors;
	uint32_t count;
	uint64_t end;
	struct box_cursor *current; /* NULL before the first record */
};

/* Begins a replay of @rings, one for each CPU, up to the time @end. It must be read to its end. */
struct replay replay_open(const struct box_ring *rings, uint64_t end);

/* Returns the cursor that is at the next record; or NULL, after freeing the replay. */
const struct box_cursor *replay_next(struct replay *replay);

#endif
