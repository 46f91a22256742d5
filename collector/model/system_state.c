// SPDX-License-Identifier: MIT
#include "model/system_state.h"

#include <stdlib.h>
#include <string.h>

/* A census runs ahead of the events, so those that it missed may yet appear. */
#define CENSUS_SETTLES_NS (2 * NS_PER_S)

struct member {
	struct rs_program program;
	uint64_t seen_at;
	uint32_t size;
	char command_line[];
};

struct frequency {
	uint64_t since;
	struct rs_cpu_power power;
};

void system_state_init(struct system_state *system)
{
	*system = (struct system_state){ 0 };
	map_init(&system->tasks);
	map_init(&system->disks);
	map_init(&system->frequencies);
	spaces_init(&system->spaces);
}

void system_state_destroy(struct system_state *system)
{
	map_destroy_and_free(&system->tasks);
	map_destroy_and_free(&system->disks);
	map_destroy_and_free(&system->frequencies);
	spaces_destroy(&system->spaces);
}

static struct member *find(const struct system_state *system, uint32_t tid)
{
	return map_find(&system->tasks, tid)->pointer;
}

static void forget(struct system_state *system, uint32_t tid)
{
	free(find(system, tid));
	map_remove(&system->tasks, tid);
}

/* The command line may be the one that it is replacing. */
static void admit(struct system_state *system, const struct event *event, const char *command_line,
		  uint32_t size, bool is_cut)
{
	const struct rs_task *fields = event->fields;
	struct member *member = xcalloc(1, sizeof(*member) + size);
	struct map_entry *entry = map_insert(&system->tasks, fields->tid);

	member->program = (struct rs_program){ *fields, fields->tid, is_cut };
	member->seen_at = event->time;
	member->size = size;
	memcpy(member->command_line, command_line, size);
	free(entry->pointer);
	entry->pointer = member;
}

static void take_task(struct system_state *system, const struct event *event)
{
	const struct rs_program *program = event->fields;
	const struct rs_task *task = event->fields;
	struct member *known = find(system, task->tid);
	const struct member *parent = find(system, task->parent);

	if (known && known->program.task.birth != task->birth)
		known = NULL;

	if (event->type == RS_TASK_FREE) {
		if (known)
			forget(system, task->tid);
	} else if (rs_format(event->type).has_text) {
		if (program->old_tid != task->tid)
			forget(system, program->old_tid);
		admit(system, event, event->text, event->text_size, program->is_cut);
	} else if (known) {
		memcpy(known->program.task.comm, task->comm, sizeof(task->comm));
		known->seen_at = event->time;
	} else if (event->type == RS_TASK_NEW && task->tid == task->tgid && parent) {
		admit(system, event, parent->command_line, parent->size, parent->program.is_cut);
	} else {
		admit(system, event, "", 0, false);
	}
}

static void forget_the_unlisted(struct system_state *system)
{
	uint32_t *dead = xcalloc(system->tasks.count, sizeof(*dead));
	size_t count = 0;

	map_for_each(&system->tasks, entry)
		if (((struct member *)entry->pointer)->seen_at < system->relisted_at)
			dead[count++] = (uint32_t)entry->key;
	while (count)
		forget(system, dead[--count]);
	free(dead);
	system->relisted_at = 0;
}

void system_state_expect_task_dump(struct system_state *system, uint64_t time)
{
	/* Or else losses that come often would put it off for ever. */
	if (!system->relisted_at)
		system->relisted_at = time;
}

void system_state_take(struct system_state *system, const struct event *event)
{
	const struct rs_disk *disk = event->fields;
	const struct rs_task *task = event->fields;

	if (system->relisted_at && event->time > system->relisted_at + CENSUS_SETTLES_NS)
		forget_the_unlisted(system);

	spaces_take(&system->spaces, event);
	if (event->type == RS_DISK_NAME)
		memcpy(map_get(&system->disks, (uint64_t)disk->id + 1, sizeof(*disk)), disk,
		       sizeof(*disk));
	else if (event_describes_task(event->type) && task->tid)
		take_task(system, event);
}

void system_state_take_frequency(struct system_state *system, const struct event *event)
{
	const struct rs_cpu_power *fields = event->fields;
	struct frequency *known = map_get(&system->frequencies, (uint64_t)fields->cpu + 1,
					  sizeof(*known));

	if (event->time >= known->since)
		*known = (struct frequency){ event->time, *fields };
}

static int compare_age(const void *left, const void *right)
{
	return task_compare_age(&(*(struct member *const *)left)->program.task,
				&(*(struct member *const *)right)->program.task);
}

/* Or a reader would make up a process, with no name, for a parent that has gone. */
static void forget_dead_parent(const struct system_state *system, struct rs_task *task)
{
	const struct member *parent = find(system, task->parent);

	if (!parent || parent->program.task.birth > task->birth)
		task->parent = 0;
}

void system_state_replay(struct system_state *system, uint64_t time, event_taker *take,
			 void *context)
{
	struct member **members = xcalloc(system->tasks.count, sizeof(struct member *));
	size_t count = 0;

	map_for_each(&system->tasks, entry) {
		members[count] = entry->pointer;
		forget_dead_parent(system, &members[count++]->program.task);
	}
	qsort((void *)members, count, sizeof(struct member *), compare_age);
	for (size_t i = 0; i < count; i++)
		take(context, &(struct event){ .time = time,
					       .type = RS_TASK_FOUND,
					       .fields = &members[i]->program,
					       .text = members[i]->command_line,
					       .text_size = members[i]->size });
	free((void *)members);

	spaces_replay(&system->spaces, time, take, context);
	map_for_each(&system->disks, entry)
		take(context, &(struct event){ .time = time,
					       .type = RS_DISK_NAME,
					       .fields = entry->pointer });
	map_for_each(&system->frequencies, entry)
		take(context,
		     &(struct event){ .time = time,
				      .type = RS_FREQUENCY,
				      .fields = &((struct frequency *)entry->pointer)->power });
}
