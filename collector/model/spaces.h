/* SPDX-License-Identifier: MIT */
/* Where each process has mapped its code. */
#ifndef MODEL_SPACES_H
#define MODEL_SPACES_H

#include "base/map.h"
#include "event/event.h"

struct space {
	uint64_t birth; /* of its process, or 0 if that was before we began */
	struct rs_mapping *mappings; /* by address */
	size_t count;
	uint64_t version; /* two with the same have the same mappings */
};

struct spaces {
	struct map by_tgid;
};

void spaces_init(struct spaces *spaces);
void spaces_destroy(struct spaces *spaces);

/* It needs RS_MAPPING, RS_TASK_NEW and RS_TASK_FREE, and ignores the rest. */
void spaces_take(struct spaces *spaces, const struct event *event);
void spaces_replay(const struct spaces *spaces, uint64_t time, event_taker *take, void *context);

/* Either may return NULL, and the space may be NULL. */
static inline const struct space *spaces_of(const struct spaces *spaces, uint32_t tgid)
{
	return map_find(&spaces->by_tgid, tgid)->pointer;
}

const struct rs_mapping *space_find(const struct space *space, uint64_t address);

#endif
