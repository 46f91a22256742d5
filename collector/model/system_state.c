// SPDX-License-Identifier: MIT
/* Follows the events of the identity tier, and restates what they add up to. */
#include "model/system_state.h"

#include <stdlib.h>
#include <string.h>

/*
 * A task dump is read later than it is dated, so it misses the tasks that died in between. Their
 * own events are still to come, so wait this long before taking any task for dead.
 */
#define TASK_DUMP_SETTLES_NS (2 * NS_PER_S)

struct known_task {
	struct rs_program program;
	uint64_t seen_at; /* the time of the last event about it */
	uint32_t size; /* of the command line */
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

static struct known_task *find_task(const struct system_state *system, uint32_t tid)
{
	return map_find(&system->tasks, tid)->pointer;
}

static void forget_task(struct system_state *system, uint32_t tid)
{
	free(find_task(system, tid));
	map_remove(&system->tasks, tid);
}

/* Adds the task of @event, in place of any with its tid. @command_line may belong to that one. */
static void put_task(struct system_state *system, const struct event *event,
		     const char *command_line, uint32_t size, bool is_cut)
{
	const struct rs_task *fields = event->fields;
	struct known_task *known = xcalloc(1, sizeof(*known) + size);
	struct map_entry *entry = map_insert(&system->tasks, fields->tid);

	known->program = (struct rs_program){ *fields, fields->tid, is_cut };
	known->seen_at = event->time;
	known->size = size;
	memcpy(known->command_line, command_line, size);
	free(entry->pointer);
	entry->pointer = known;
}

/* A task dump may fail to read a command line that an earlier event has given. */
static bool adds_no_command_line(const struct event *event, const struct known_task *known)
{
	const struct rs_program *program = event->fields;

	return event->type == RS_TASK_FOUND && !event->text_size && program->is_cut && known &&
	       !strncmp(known->program.task.comm, program->task.comm, sizeof(program->task.comm));
}

static void take_task(struct system_state *system, const struct event *event)
{
	const struct rs_program *program = event->fields;
	const struct rs_task *task = event->fields;
	struct known_task *known = find_task(system, task->tid);
	const struct known_task *parent = find_task(system, task->parent);

	/* A task with this tid and another birth is an earlier holder of the tid. */
	if (known && known->program.task.birth != task->birth)
		known = NULL;

	if (event->type == RS_TASK_FREE) {
		if (known)
			forget_task(system, task->tid);
	} else if (rs_format(event->type).has_text && !adds_no_command_line(event, known)) {
		/* An exec by another thread than the first takes over the first one's tid. */
		if (program->old_tid != task->tid)
			forget_task(system, program->old_tid);
		put_task(system, event, event->text, event->text_size, program->is_cut);
	} else if (known) {
		memcpy(known->program.task.comm, task->comm, sizeof(task->comm));
		known->seen_at = event->time;
	} else if (event->type == RS_TASK_NEW && task->tid == task->tgid && parent) {
		/* A new process has its parent's command line until it runs exec. */
		put_task(system, event, parent->command_line, parent->size, parent->program.is_cut);
	} else {
		put_task(system, event, "", 0, false);
	}
}

/* Removes the tasks that have not been seen since the last task dump began. */
static void forget_unlisted_tasks(struct system_state *system)
{
	uint32_t *dead = xcalloc(system->tasks.count, sizeof(*dead));
	size_t count = 0;

	map_for_each(&system->tasks, entry)
		if (((struct known_task *)entry->pointer)->seen_at < system->task_dump_time)
			dead[count++] = (uint32_t)entry->key;
	while (count)
		forget_task(system, dead[--count]);
	free(dead);
	system->task_dump_time = 0;
}

void system_state_expect_task_dump(struct system_state *system, uint64_t time)
{
	/* Keep the earliest time, or frequent losses would put off the removal for ever. */
	if (!system->task_dump_time)
		system->task_dump_time = time;
}

void system_state_take(struct system_state *system, const struct event *event)
{
	const struct rs_disk *disk = event->fields;
	const struct rs_task *task = event->fields;

	if (system->task_dump_time && event->time > system->task_dump_time + TASK_DUMP_SETTLES_NS)
		forget_unlisted_tasks(system);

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
	return task_compare_age(&(*(struct known_task *const *)left)->program.task,
				&(*(struct known_task *const *)right)->program.task);
}

/* Clears a parent that has gone. A reader would make up a process for it, with no name. */
static void forget_dead_parent(const struct system_state *system, struct rs_task *task)
{
	const struct known_task *parent = find_task(system, task->parent);

	if (!parent || parent->program.task.birth > task->birth)
		task->parent = 0;
}

static void replay_tasks(struct system_state *system, uint64_t time, event_taker *take,
			 void *context)
{
	struct known_task **sorted = xcalloc(system->tasks.count, sizeof(struct known_task *));
	size_t count = 0;

	map_for_each(&system->tasks, entry) {
		struct known_task *known = entry->pointer;

		forget_dead_parent(system, &known->program.task);
		sorted[count++] = known;
	}
	qsort((void *)sorted, count, sizeof(struct known_task *), compare_age);
	for (size_t i = 0; i < count; i++)
		take(context, &(struct event){ .time = time,
					       .type = RS_TASK_FOUND,
					       .fields = &sorted[i]->program,
					       .text = sorted[i]->command_line,
					       .text_size = sorted[i]->size });
	free((void *)sorted);
}

void system_state_replay(struct system_state *system, uint64_t time, event_taker *take,
			 void *context)
{
	replay_tasks(system, time, take, context);
	spaces_replay(&system->spaces, time, take, context);
	map_for_each(&system->disks, entry)
		take(context, &(struct event){ .time = time,
					       .type = RS_DISK_NAME,
					       .fields = entry->pointer });
	map_for_each(&system->frequencies, entry) {
		const struct frequency *frequency = entry->pointer;

		take(context, &(struct event){ .time = time,
					       .type = RS_FREQUENCY,
					       .fields = &frequency->power });
	}
}
