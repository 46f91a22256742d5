// SPDX-License-Identifier: MIT
/* Follows each process's mappings through mmap, fork, exec and exit. */
#include "model/spaces.h"

#include <stdlib.h>

#include "base/text.h"

void spaces_init(struct spaces *spaces)
{
	map_init(&spaces->by_tgid);
}

void spaces_destroy(struct spaces *spaces)
{
	map_for_each(&spaces->by_tgid, entry)
		free(((struct space *)entry->pointer)->mappings);
	map_destroy_and_free(&spaces->by_tgid);
}

static struct space *get_space(struct spaces *spaces, uint32_t tgid)
{
	return map_get(&spaces->by_tgid, tgid, sizeof(struct space));
}

/* Nothing tells of a munmap(), so whatever a new mapping covers is cut away when that comes. */
static void add_mapping(struct space *space, const struct rs_mapping *new)
{
	/* One old mapping can be split in two, round the new one. */
	struct rs_mapping *kept = xcalloc(space->count + 2, sizeof(*kept));
	size_t count = 0;

	for (size_t i = 0; i < space->count && space->mappings[i].start < new->start; i++) {
		kept[count] = space->mappings[i];
		kept[count].end = MIN(kept[count].end, new->start);
		count++;
	}
	kept[count++] = *new;
	for (size_t i = 0; i < space->count; i++) {
		const struct rs_mapping *old = &space->mappings[i];

		if (old->end <= new->end)
			continue;
		kept[count] = *old;
		kept[count].start = MAX(old->start, new->end);
		kept[count].offset += kept[count].start - old->start;
		count++;
	}
	free(space->mappings);
	space->version = text_hash((struct text){ (const char *)new, sizeof(*new) },
				   space->version);
	space->mappings = kept;
	space->count = count;
}

/* A tgid of 0 clears all spaces, before a rescan. An empty range clears one, at an exec. */
static void take_mapping(struct spaces *spaces, const struct rs_mapping *mapping)
{
	if (!mapping->tgid) {
		spaces_destroy(spaces);
		spaces_init(spaces);
	} else if (mapping->end > mapping->start) {
		add_mapping(get_space(spaces, mapping->tgid), mapping);
	} else {
		struct space *space = get_space(spaces, mapping->tgid);

		space->version = space->count = 0;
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
	free(space->mappings);
	*space = (struct space){
		.birth = child->birth,
		.mappings = xcalloc(parent->count, sizeof(*space->mappings)),
		.count = parent->count,
		.version = parent->version,
	};
	for (size_t i = 0; i < space->count; i++) {
		space->mappings[i] = parent->mappings[i];
		space->mappings[i].tgid = child->tgid;
	}
}

/* Frees the space of a process that is gone, unless a newer process has its tgid. */
static void forget(struct spaces *spaces, const struct rs_task *process)
{
	struct space *space = map_find(&spaces->by_tgid, process->tgid)->pointer;

	if (!space || (space->birth && space->birth != process->birth))
		return;
	free(space->mappings);
	free(space);
	map_remove(&spaces->by_tgid, process->tgid);
}

void spaces_take(struct spaces *spaces, const struct event *event)
{
	const struct rs_mapping *mapping = event->fields;
	const struct rs_task *task = event->fields;

	if (event->type == RS_MAPPING) {
		take_mapping(spaces, mapping);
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

void spaces_replay(const struct spaces *spaces, uint64_t time, event_taker *take, void *context)
{
	map_for_each(&spaces->by_tgid, entry) {
		const struct space *space = entry->pointer;

		for (size_t i = 0; i < space->count; i++)
			take(context, &(struct event){ .time = time,
						       .type = RS_MAPPING,
						       .fields = &space->mappings[i] });
	}
}

const struct rs_mapping *space_find(const struct space *space, uint64_t address)
{
	size_t low = 0, high;

	if (!space)
		return NULL;
	high = space->count;
	while (low < high) {
		const size_t middle = (low + high) / 2;

		if (address < space->mappings[middle].start)
			high = middle;
		else if (address >= space->mappings[middle].end)
			low = middle + 1;
		else
			return &space->mappings[middle];
	}
	return NULL;
}
