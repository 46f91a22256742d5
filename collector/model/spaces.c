// SPDX-License-Identifier: MIT
#include "base/text.h"
#include "model/spaces.h"

#include <stdlib.h>
#include <string.h>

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

/* Nothing tells of an unmapping, so what a new mapping covers is taken out then. */
static void add_mapping(struct space *space, const struct rs_mapping *new)
{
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

static void inherit(struct spaces *spaces, const struct rs_task *child)
{
	const struct space *parent = spaces_of(spaces, child->parent);
	struct space *space;

	if (!parent || child->parent == child->tgid)
		return;
	space = get_space(spaces, child->tgid);
	free(space->mappings);
	*space = (struct space){ child->birth, xcalloc(parent->count, sizeof(*space->mappings)),
				 parent->count, parent->version };
	for (size_t i = 0; i < space->count; i++) {
		space->mappings[i] = parent->mappings[i];
		space->mappings[i].tgid = child->tgid;
	}
}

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

	if (event->type == RS_MAPPING)
		take_mapping(spaces, mapping);
	else if (!event_describes_task(event->type) || task->tid != task->tgid || !task->tid)
		return;
	else if (event->type == RS_TASK_NEW)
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
	size_t low = 0, high = space ? space->count : 0;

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
