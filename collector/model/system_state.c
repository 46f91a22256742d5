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

void roster_init(struct roster *roster)
{
	*roster = (struct roster){ 0 };
	map_init(&roster->tasks);
	map_init(&roster->disks);
	map_init(&roster->frequencies);
	spaces_init(&roster->spaces);
}

void roster_destroy(struct roster *roster)
{
	map_destroy_and_free(&roster->tasks);
	map_destroy_and_free(&roster->disks);
	map_destroy_and_free(&roster->frequencies);
	spaces_destroy(&roster->spaces);
}

static struct member *find(const struct roster *roster, uint32_t tid)
{
	return map_find(&roster->tasks, tid)->pointer;
}

static void forget(struct roster *roster, uint32_t tid)
{
	free(find(roster, tid));
	map_remove(&roster->tasks, tid);
}

/* The command line may be the one that it is replacing. */
static void admit(struct roster *roster, const struct event *event, const char *command_line,
		  uint32_t size, bool is_cut)
{
	struct member *member = allocate(1, sizeof(*member) + size);
	struct map_entry *entry = map_insert(&roster->tasks, event->task->tid);

	member->program = (struct rs_program){ *event->task, event->task->tid, is_cut };
	member->seen_at = event->time;
	member->size = size;
	memcpy(member->command_line, command_line, size);
	free(entry->pointer);
	entry->pointer = member;
}

static void take_task(struct roster *roster, const struct event *event)
{
	const struct rs_task *task = event->task;
	struct member *known = find(roster, task->tid);
	const struct member *parent = find(roster, task->parent);

	if (known && known->program.task.birth != task->birth)
		known = NULL;

	if (event->type == RS_TASK_FREE) {
		if (known)
			forget(roster, task->tid);
	} else if (rs_format(event->type).has_text) {
		if (event->program->old_tid != task->tid)
			forget(roster, event->program->old_tid);
		admit(roster, event, event->text, event->text_size, event->program->is_cut);
	} else if (known) {
		memcpy(known->program.task.comm, task->comm, sizeof(task->comm));
		known->seen_at = event->time;
	} else if (event->type == RS_TASK_NEW && task->tid == task->tgid && parent) {
		admit(roster, event, parent->command_line, parent->size, parent->program.is_cut);
	} else {
		admit(roster, event, "", 0, false);
	}
}

static void forget_the_unlisted(struct roster *roster)
{
	uint32_t *dead = allocate(roster->tasks.count, sizeof(*dead));
	size_t count = 0;

	map_for_each(&roster->tasks, entry)
		if (((struct member *)entry->pointer)->seen_at < roster->relisted_at)
			dead[count++] = (uint32_t)entry->key;
	while (count)
		forget(roster, dead[--count]);
	free(dead);
	roster->relisted_at = 0;
}

void roster_expect_census(struct roster *roster, uint64_t time)
{
	/* Or else losses that come often would put it off for ever. */
	if (!roster->relisted_at)
		roster->relisted_at = time;
}

void roster_take(struct roster *roster, const struct event *event)
{
	if (roster->relisted_at && event->time > roster->relisted_at + CENSUS_SETTLES_NS)
		forget_the_unlisted(roster);

	spaces_take(&roster->spaces, event);
	if (event->type == RS_DISK_NAME)
		memcpy(map_get(&roster->disks, (uint64_t)event->disk->id + 1, sizeof(*event->disk)),
		       event->disk, sizeof(*event->disk));
	else if (event_describes_task(event->type) && event->task->tid)
		take_task(roster, event);
}

void roster_take_frequency(struct roster *roster, const struct event *event)
{
	struct frequency *known = map_get(&roster->frequencies, (uint64_t)event->cpu_power->cpu + 1,
					  sizeof(*known));

	if (event->time >= known->since)
		*known = (struct frequency){ event->time, *event->cpu_power };
}

static int compare_age(const void *left, const void *right)
{
	return task_compare_age(&(*(struct member *const *)left)->program.task,
				&(*(struct member *const *)right)->program.task);
}

/* Or a reader would make up a process, with no name, for a parent that has gone. */
static void forget_dead_parent(const struct roster *roster, struct rs_task *task)
{
	const struct member *parent = find(roster, task->parent);

	if (!parent || parent->program.task.birth > task->birth)
		task->parent = 0;
}

void roster_replay(struct roster *roster, uint64_t time, event_taker *take, void *context)
{
	struct member **members = allocate(roster->tasks.count, sizeof(struct member *));
	size_t count = 0;

	map_for_each(&roster->tasks, entry) {
		members[count] = entry->pointer;
		forget_dead_parent(roster, &members[count++]->program.task);
	}
	qsort((void *)members, count, sizeof(struct member *), compare_age);
	for (size_t i = 0; i < count; i++)
		take(context, &(struct event){ .time = time,
					       .type = RS_TASK_FOUND,
					       .program = &members[i]->program,
					       .text = members[i]->command_line,
					       .text_size = members[i]->size });
	free((void *)members);

	spaces_replay(&roster->spaces, time, take, context);
	map_for_each(&roster->disks, entry)
		take(context, &(struct event){ .time = time,
					       .type = RS_DISK_NAME,
					       .fields = entry->pointer });
	map_for_each(&roster->frequencies, entry)
		take(context,
		     &(struct event){ .time = time,
				      .type = RS_FREQUENCY,
				      .cpu_power = &((struct frequency *)entry->pointer)->power });
}
