// SPDX-License-Identifier: MIT
#include "model/tasks.h"

#include <stdlib.h>
#include <string.h>

void tasks_init(struct tasks *tasks, size_t private_size)
{
	*tasks = (struct tasks){ .private_size = private_size };
	tasks->idle = xcalloc(1, sizeof(struct task) + private_size);
	for (size_t i = 0; i < ARRAY_SIZE(tasks->recent); i++)
		tasks->recent[i] = tasks->idle;
	map_init(&tasks->by_tid);
	map_init(&tasks->by_mm);
	tasks_rename(tasks, tasks->idle, (char[RS_COMM_SIZE]){ "swapper" });
}

void tasks_destroy(struct tasks *tasks)
{
	map_for_each(&tasks->by_tid, entry)
		free(((struct task *)entry->pointer)->activity);
	free(tasks->idle);
	map_destroy_and_free(&tasks->by_tid);
	map_destroy(&tasks->by_mm);
}

static void renew_name_serial(struct tasks *tasks, struct task *task)
{
	/* Consumers take 0 for "none", also when the serial wraps. */
	tasks->name_serial = MAX(tasks->name_serial + 1, 1);
	task->name_serial = tasks->name_serial;
}

struct task *tasks_add(struct tasks *tasks, uint32_t tid)
{
	struct task *task = xcalloc(1, sizeof(*task) + tasks->private_size);

	task->tid = tid;
	task->census = tasks->census;
	renew_name_serial(tasks, task);
	map_insert(&tasks->by_tid, tid)->pointer = task;
	return task;
}

struct task *tasks_get_slowly(struct tasks *tasks, uint32_t tid)
{
	struct task *task = tid ? tasks_find(tasks, tid) : tasks->idle;

	if (tid && !task)
		task = tasks_add(tasks, tid);
	tasks->recent[tid % ARRAY_SIZE(tasks->recent)] = task;
	return task;
}

void tasks_remove(struct tasks *tasks, struct task *task)
{
	tasks->recent[task->tid % ARRAY_SIZE(tasks->recent)] = tasks->idle;
	tasks_set_mm(tasks, task, 0);
	map_remove(&tasks->by_tid, task->tid);
	free(task->activity);
	free(task);
}

void tasks_rename(struct tasks *tasks, struct task *task, const char name[RS_COMM_SIZE])
{
	copy_text(task->name, sizeof(task->name), name, RS_COMM_SIZE);
	task->name_size = (uint8_t)strlen(task->name);
	renew_name_serial(tasks, task);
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

	map_remove(&tasks->by_mm, process->mm);
	process->mm = 0;
	if (!mm)
		return;

	entry = map_insert(&tasks->by_mm, mm);
	if (entry->pointer)
		((struct task *)entry->pointer)->mm = 0;
	entry->pointer = process;
	process->mm = mm;
}

struct task *tasks_owner_of(const struct tasks *tasks, uint64_t mm)
{
	return map_find(&tasks->by_mm, mm)->pointer;
}
