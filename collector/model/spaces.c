// SPDX-License-Identifier: MIT
/* Follows each process's mappings through mmap, fork, exec and exit. */
#include "model/spaces.h"

#include <stdlib.h>

/* A process maps its program and its libraries first, so its first mappings are never forgotten. */
#define LASTING_MAPPINGS (MAX_MAPPINGS / 2)

uint64_t mapped_file_key(const struct rs_file_id *id, struct text path)
{
	return text_hash(path, text_hash((struct text){ (const char *)id, sizeof(*id) }, 0)) | 1;
}

/* Returns the file, with one more user. */
static struct mapped_file *get_file(struct spaces *spaces, const struct rs_file_id *id,
				    struct text path)
{
	const uint64_t key = mapped_file_key(id, path);
	struct mapped_file *file = map_get(&spaces->files, key, sizeof(*file) + path.size + 1);

	if (!file->users) {
		file->key = key;
		file->id = *id;
		memcpy(file->path, path.start, path.size);
	}
	file->users++;
	return file;
}

static void put_file(struct spaces *spaces, struct mapped_file *file)
{
	if (--file->users)
		return;
	map_remove(&spaces->files, file->key);
	free(file);
}

void spaces_init(struct spaces *spaces)
{
	map_init(&spaces->by_tgid);
	map_init(&spaces->files);
}

void spaces_destroy(struct spaces *spaces)
{
	map_for_each(&spaces->by_tgid, entry)
		free(((struct space *)entry->pointer)->mappings);
	map_destroy_and_free(&spaces->by_tgid);
	map_destroy_and_free(&spaces->files);
}

static struct space *get_space(struct spaces *spaces, uint32_t tgid)
{
	return map_get(&spaces->by_tgid, tgid, sizeof(struct space));
}

static void clear_space(struct spaces *spaces, struct space *space)
{
	for (size_t i = 0; i < space->count; i++)
		put_file(spaces, space->mappings[i].file);
	free(space->mappings);
	*space = (struct space){ .birth = space->birth };
}

/* Returns the index of the first mapping that ends above @address, or else the count. */
static size_t first_ending_above(const struct space *space, uint64_t address)
{
	size_t low = 0, high = space->count;

	while (low < high) {
		const size_t middle = (low + high) / 2;

		if (space->mappings[middle].end > address)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

static void insert_at(struct space *space, size_t index, struct mapping mapping)
{
	if (space->count == space->capacity) {
		space->capacity += space->capacity / 2 + 4;
		space->mappings = xreallocarray(space->mappings, space->count, space->capacity,
						sizeof(mapping));
	}
	memmove(&space->mappings[index + 1], &space->mappings[index],
		(space->count - index) * sizeof(mapping));
	space->mappings[index] = mapping;
	space->count++;
}

static void remove_at(struct spaces *spaces, struct space *space, size_t index)
{
	put_file(spaces, space->mappings[index].file);
	space->count--;
	memmove(&space->mappings[index], &space->mappings[index + 1],
		(space->count - index) * sizeof(struct mapping));
}

/* Splits any mapping that lies on both sides of @address. Returns the index of the first above. */
static size_t split_at(struct space *space, uint64_t address)
{
	const size_t index = first_ending_above(space, address);
	struct mapping upper;

	if (index == space->count || space->mappings[index].start >= address)
		return index;
	upper = space->mappings[index];
	upper.offset += address - upper.start;
	upper.start = address;
	upper.serial = space->next_serial++;
	upper.file->users++;
	space->mappings[index].end = address;
	insert_at(space, index + 1, upper);
	return index + 1;
}

/* The lowest is forgotten first: the oldest of a JIT's files, or else the oldest ELF file. */
static uint64_t worth_of(const struct mapping *mapping)
{
	const struct rs_file_id *id = &mapping->file->id;

	if (mapping->serial < LASTING_MAPPINGS)
		return UINT64_MAX;
	if (id->build_id_size || id->size)
		return (UINT64_C(1) << 32) + mapping->serial;
	return mapping->serial;
}

static void forget_one_mapping(struct spaces *spaces, struct space *space)
{
	size_t least = 0;

	for (size_t i = 1; i < space->count; i++)
		if (worth_of(&space->mappings[i]) < worth_of(&space->mappings[least]))
			least = i;
	remove_at(spaces, space, least);
}

/* Whatever a new mapping covers has been unmapped, and is cut away. */
static void add_mapping(struct spaces *spaces, const struct rs_mapping *fields, struct text path)
{
	struct space *space = get_space(spaces, fields->tgid);
	const struct mapping new = {
		.start = fields->start,
		.end = fields->end,
		.offset = fields->offset,
		.file = get_file(spaces, &fields->file, path),
		.tgid = fields->tgid,
		.serial = space->next_serial++,
	};
	const size_t first = split_at(space, new.start);

	for (size_t end = split_at(space, new.end); end > first; end--)
		remove_at(spaces, space, end - 1);
	insert_at(space, first, new);
	while (space->count > MAX_MAPPINGS)
		forget_one_mapping(spaces, space);
	space->version = text_hash((struct text){ (const char *)fields, sizeof(*fields) },
				   text_hash(path, space->version));
}

/* A tgid of 0 clears all spaces, before a rescan. An empty range clears one, at an exec. */
static void take_mapping(struct spaces *spaces, const struct event *event)
{
	const struct rs_mapping *fields = event->fields;

	if (!fields->tgid) {
		spaces_destroy(spaces);
		spaces_init(spaces);
	} else if (fields->end > fields->start) {
		add_mapping(spaces, fields, (struct text){ event->text, event->text_size });
	} else {
		clear_space(spaces, get_space(spaces, fields->tgid));
	}
}

/* Gives a new process a copy of its parent's space. */
static void inherit(struct spaces *spaces, const struct rs_task *child)
{
	const struct space *parent = spaces_of(spaces, child->parent);
	struct space *space;

	if (!parent || child->parent == child->tgid)
		return;
	space = get_space(spaces, child->tgid);
	clear_space(spaces, space);
	*space = (struct space){
		.birth = child->birth,
		.mappings = xcalloc(parent->count, sizeof(*space->mappings)),
		.count = parent->count,
		.capacity = parent->count,
		.next_serial = parent->next_serial,
		.version = parent->version,
	};
	for (size_t i = 0; i < space->count; i++) {
		space->mappings[i] = parent->mappings[i];
		space->mappings[i].tgid = child->tgid;
		space->mappings[i].file->users++;
	}
}

/* Frees the space of a process that is gone, unless a newer process has its tgid. */
static void forget(struct spaces *spaces, const struct rs_task *process)
{
	struct space *space = map_find(&spaces->by_tgid, process->tgid)->pointer;

	if (!space || (space->birth && space->birth != process->birth))
		return;
	clear_space(spaces, space);
	free(space);
	map_remove(&spaces->by_tgid, process->tgid);
}

void spaces_take(struct spaces *spaces, const struct event *event)
{
	const struct rs_task *task = event->fields;

	if (event->type == RS_MAPPING) {
		take_mapping(spaces, event);
		return;
	}
	/* Threads share the space of their process. */
	if (!event_describes_task(event->type) || task->tid != task->tgid || !task->tid)
		return;
	if (event->type == RS_TASK_NEW)
		inherit(spaces, task);
	else if (event->type == RS_TASK_FREE)
		forget(spaces, task);
}

struct rs_mapping mapping_fields(const struct mapping *mapping)
{
	return (struct rs_mapping){
		.start = mapping->start,
		.end = mapping->end,
		.offset = mapping->offset,
		.file = mapping->file->id,
		.tgid = mapping->tgid,
	};
}

static int compare_serials(const void *left, const void *right)
{
	const struct mapping *a = left, *b = right;

	return compare_u64(a->serial, b->serial);
}

/* The oldest mapping comes first, since the order decides which are forgotten. */
static void replay_space(const struct space *space, uint64_t time, event_taker *take, void *context)
{
	struct mapping *sorted = xcalloc(space->count, sizeof(*sorted));

	for (size_t i = 0; i < space->count; i++)
		sorted[i] = space->mappings[i];
	qsort(sorted, space->count, sizeof(*sorted), compare_serials);
	for (size_t i = 0; i < space->count; i++) {
		const struct rs_mapping fields = mapping_fields(&sorted[i]);
		const char *path = sorted[i].file->path;

		take(context, &(struct event){ .time = time,
					       .type = RS_MAPPING,
					       .fields = &fields,
					       .text = path,
					       .text_size = (uint32_t)strlen(path) });
	}
	free(sorted);
}

void spaces_replay(const struct spaces *spaces, uint64_t time, event_taker *take, void *context)
{
	map_for_each(&spaces->by_tgid, entry)
		replay_space(entry->pointer, time, take, context);
}

const struct mapping *space_find(const struct space *space, uint64_t address)
{
	size_t index;

	if (!space)
		return NULL;
	index = first_ending_above(space, address);
	if (index == space->count || space->mappings[index].start > address)
		return NULL;
	return &space->mappings[index];
}
