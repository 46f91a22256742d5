/* SPDX-License-Identifier: MIT */
/* The address space of each process, as far as its code goes: which file is mapped where. */
#ifndef MODEL_SPACES_H
#define MODEL_SPACES_H

#include "base/map.h"
#include "event/event.h"

struct space {
	uint64_t birth; /* of its process, or 0 if that was before we began */
	struct rs_mapping *mappings; /* by address, and never overlapping */
	size_t count;
	uint64_t version; /* a hash: two spaces with the same one have the same mappings */
};

struct spaces {
	struct map by_tgid;
};

void spaces_init(struct spaces *spaces);
void spaces_destroy(struct spaces *spaces);

/* Applies an RS_MAPPING, an RS_TASK_NEW or an RS_TASK_FREE, and ignores any other event. */
void spaces_take(struct spaces *spaces, const struct event *event);

/* Gives @take an RS_MAPPING, dated @time, for each mapping of each process. */
void spaces_replay(const struct spaces *spaces, uint64_t time, event_taker *take, void *context);

/* Returns the space of the process @tgid, or NULL. It is lent until the next spaces_take(). */
static inline const struct space *spaces_of(const struct spaces *spaces, uint32_t tgid)
{
	return map_find(&spaces->by_tgid, tgid)->pointer;
}

/* Returns the mapping that holds @address, or NULL. @space may be NULL. */
const struct rs_mapping *space_find(const struct space *space, uint64_t address);

#endif
