/* SPDX-License-Identifier: MIT */
/* A table of the tasks that are alive, with one struct task for each lifetime of a tid. */
#ifndef MODEL_TASKS_H
#define MODEL_TASKS_H

#include "base/map.h"
#include "event/event.h"

struct task {
	uint32_t tid;
	uint32_t name_serial; /* changes with the name, and is no other task's */
	uint32_t tgid; /* 0 while only the tid is known */
	uint32_t parent; /* the tgid of its first known parent, which an orphan keeps */
	uint64_t birth; /* tells apart the tasks that have held one tid */
	uint32_t last_dump; /* the table's dump_count when the task was last known to be alive */
	char name[RS_COMM_SIZE];
	uint8_t name_size; /* without the NUL */

	/* These two are used only in a process's first thread. */
	bool has_had_threads;
	uint64_t mm; /* the address space that the process owns, or 0 */

	/* The uuids that tracks_of_thread() and tracks_of_process() have given it, or 0. */
	uint64_t track;
	uint64_t process_track;

	uint64_t private[]; /* see task_private() */
};

struct tasks {
	/* Indexed by the low bits of a tid: the task last looked up there, or the idle task. */
	struct task *cache[256];
	struct map by_tid; /* every task but the idle one */
	struct map by_mm; /* the processes that own an address space */
	struct task *idle; /* tid 0, which stands for every CPU's */
	size_t private_size;
	uint32_t name_serial; /* the last one given out */
	uint32_t dump_count; /* how often the source has listed the tasks again after a loss */
};

/* Makes an empty table, in which each task will have a private area of @private_size bytes. */
void tasks_init(struct tasks *tasks, size_t private_size);

/* Frees every task, but nothing that a private area points to. */
void tasks_destroy(struct tasks *tasks);

/* Returns the task's private area, which starts as zeros and belongs to the table's owner. */
static inline void *task_private(struct task *task)
{
	return task->private;
}

/* Returns the task, or NULL if there is none or @tid is 0. */
static inline struct task *tasks_find(const struct tasks *tasks, uint32_t tid)
{
	return map_find(&tasks->by_tid, tid)->pointer;
}

/* Returns the task in the cache slot of @tid. It is never NULL, but may have another tid. */
static inline struct task *tasks_cached(const struct tasks *tasks, uint32_t tid)
{
	return tasks->cache[tid % ARRAY_SIZE(tasks->cache)];
}

/* The slow path of tasks_get(). */
struct task *tasks_get_slowly(struct tasks *tasks, uint32_t tid);

/* Returns the task, and adds a nameless one if there is none. The table owns it. */
static inline struct task *tasks_get(struct tasks *tasks, uint32_t tid)
{
	struct task *task = tasks_cached(tasks, tid);

	if (likely(task->tid == tid))
		return task;
	return tasks_get_slowly(tasks, tid);
}

/* Removes and frees a task. It must not be the idle task. */
void tasks_remove(struct tasks *tasks, struct task *task);

/* Sets a task's name. @name need not end in a NUL. */
void tasks_rename(struct tasks *tasks, struct task *task, const char name[RS_COMM_SIZE]);

/* Returns whether a task's @name is, or matches, the shell @pattern that a user has typed. */
bool task_name_matches(const char *pattern, const char *name);

/* Sets a task's process, parent, birth and name from an event's fields. */
void tasks_describe(struct tasks *tasks, struct task *task, const struct rs_task *described);

/* Returns whether @task is an earlier holder of the tid that @described has now. */
bool task_is_other_than(const struct task *task, const struct rs_task *described);

/* Returns whether any thread but the first, @process, is alive. It may walk the whole table. */
bool tasks_has_other_threads(const struct tasks *tasks, const struct task *process);

/* Returns false if @process has a parent and that has died, even if its tid is in use again. */
bool tasks_parent_is_alive(const struct tasks *tasks, const struct task *process);

/* Makes @process the only owner of the address space @mm. An @mm of 0 leaves it with none. */
void tasks_set_mm(struct tasks *tasks, struct task *process, uint64_t mm);

/* Returns the first thread of the process that owns @mm, or NULL. */
struct task *tasks_owner_of(const struct tasks *tasks, uint64_t mm);

#endif
