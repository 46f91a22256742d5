/* SPDX-License-Identifier: MIT */
/* The address space of each process, as far as its code goes: which file is mapped where. */
#ifndef MODEL_SPACES_H
#define MODEL_SPACES_H

#include "base/map.h"
#include "event/event.h"
#include "model/build_id.h"

/* Nothing tells of a munmap(), so a space that has this many mappings forgets one for each new. */
#define MAX_MAPPINGS 2048

/* A file, for as long as some space maps it. */
struct mapped_file {
	uint64_t key; /* from mapped_file_key() */
	size_t users; /* the mappings of it */
	struct rs_file_id id;
	char path[]; /* as its process sees it */
};

struct mapping {
	uint64_t start;
	uint64_t end;
	uint64_t offset; /* in the file */
	struct mapped_file *file;
	uint32_t tgid;
	uint32_t serial; /* how many mappings its space had had before it */
};

struct space {
	uint64_t birth; /* of its process, or 0 if that was before we began */
	struct mapping *mappings; /* by address, and never overlapping */
	size_t count;
	size_t capacity;
	uint32_t next_serial;
	uint64_t version; /* a hash: two spaces with the same one have the same mappings */
};

struct spaces {
	struct map by_tgid;
	struct map files; /* struct mapped_file, by its key */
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
const struct mapping *space_find(const struct space *space, uint64_t address);

/* Returns the fields of the RS_MAPPING that states @mapping. */
struct rs_mapping mapping_fields(const struct mapping *mapping);

/* Returns a hash that stands for the file. It is not 0. */
uint64_t mapped_file_key(const struct rs_file_id *id, struct text path);

/* Returns the bytes of the file's build id, which belong to @id. */
static inline struct text file_build_id(const struct rs_file_id *id)
{
	return text_first((struct text){ id->build_id, sizeof(id->build_id) }, id->build_id_size);
}

#endif
