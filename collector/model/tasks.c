// SPDX-License-Identifier: MIT
#include "model/tasks.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

void tasks_init(struct tasks *tasks, size_t private_size)
{
	*tasks = (struct tasks){ .private_size = private_size };
	tasks->idle = xcalloc(1, sizeof(struct task) + private_size);
	for (size_t i = 0; i < ARRAY_SIZE(tasks->cache); i++)
		tasks->cache[i] = tasks->idle;
	map_init(&tasks->by_tid);
	map_init(&tasks->by_mm);
	tasks_rename(tasks, tasks->idle, (char[RS_COMM_SIZE]){ "swapper" });
}

void tasks_destroy(struct tasks *tasks)
{
	free(tasks->idle);
	map_destroy_and_free(&tasks->by_tid);
	map_destroy(&tasks->by_mm);
}

static void renew_name_serial(struct tasks *tasks, struct task *task)
{
	/* A serial of 0 means "no task", so it is skipped when the count wraps. */
	tasks->name_serial = MAX(tasks->name_serial + 1, 1);
	task->name_serial = tasks->name_serial;
}

static COLD struct task *add_task(struct tasks *tasks, uint32_t tid)
{
	struct task *task = xcalloc(1, sizeof(*task) + tasks->private_size);

	task->tid = tid;
	task->last_dump = tasks->dump_count;
	renew_name_serial(tasks, task);
	map_insert(&tasks->by_tid, tid)->pointer = task;
	tasks->cache[tid % ARRAY_SIZE(tasks->cache)] = task;
	return task;
}

struct task *tasks_get_slowly(struct tasks *tasks, uint32_t tid)
{
	struct task *task = tid ? tasks_find(tasks, tid) : tasks->idle;

	if (!task)
		return add_task(tasks, tid);
	tasks->cache[tid % ARRAY_SIZE(tasks->cache)] = task;
	return task;
}

void tasks_remove(struct tasks *tasks, struct task *task)
{
	tasks->cache[task->tid % ARRAY_SIZE(tasks->cache)] = tasks->idle;
	tasks_set_mm(tasks, task, 0);
	map_remove(&tasks->by_tid, task->tid);
	free(task);
}

void tasks_rename(struct tasks *tasks, struct task *task, const char name[RS_COMM_SIZE])
{
	copy_text(task->name, sizeof(task->name), name, RS_COMM_SIZE);
	task->name_size = (uint8_t)strlen(task->name);
	renew_name_serial(tasks, task);
}

void tasks_describe(struct tasks *tasks, struct task *task, const struct rs_task *described)
{
	struct task *process = tasks_find(tasks, described->tgid);

	if (process && process != task)
		process->has_had_threads = true;
	task->tgid = described->tgid;
	task->birth = described->birth;
	task->parent = described->parent;
	tasks_rename(tasks, task, described->comm);
}

bool task_is_other_than(const struct task *task, const struct rs_task *described)
{
	return task->tgid && task->birth != described->birth;
}

bool tasks_has_other_threads(const struct tasks *tasks, const struct task *process)
{
	if (!process->has_had_threads)
		return false;
	map_for_each(&tasks->by_tid, entry) {
		const struct task *task = entry->pointer;

		/* An older thread belongs to an earlier process with the same pid. */
		if (task != process && task->tgid == process->tid && task->birth >= process->birth)
			return true;
	}
	return false;
}

bool tasks_parent_is_alive(const struct tasks *tasks, const struct task *process)
{
	const struct task *parent = tasks_find(tasks, process->parent);

	return !process->parent || (parent && parent->birth <= process->birth);
}

void tasks_set_mm(struct tasks *tasks, struct task *process, uint64_t mm)
{
	struct map_entry *entry;
	struct task *last_owner;

	map_remove(&tasks->by_mm, process->mm);
	process->mm = 0;
	if (!mm)
		return;

	entry = map_insert(&tasks->by_mm, mm);
	last_owner = entry->pointer;
	if (last_owner)
		last_owner->mm = 0;
	entry->pointer = process;
	process->mm = mm;
}

struct task *tasks_owner_of(const struct tasks *tasks, uint64_t mm)
{
	return map_find(&tasks->by_mm, mm)->pointer;
}

bool task_name_matches(const char *pattern, const char *name)
{
	/* The kernel keeps only the start of a name, and the user may type all of it. */
	if (strlen(name) == RS_COMM_SIZE - 1 && !strncmp(pattern, name, RS_COMM_SIZE - 1))
		return true;
	return !strcmp(pattern, name) || !fnmatch(pattern, name, 0);
}
