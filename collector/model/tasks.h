/* SPDX-License-Identifier: MIT */
/* The tasks that are alive, one for each lifetime of a tid. */
#ifndef MODEL_TASKS_H
#define MODEL_TASKS_H

#include "base/map.h"
#include "event/event.h"

struct task {
	uint32_t tid;
	uint32_t name_serial; /* changes with the name, and is no other task's */
	uint32_t waits_on; /* 1 + the CPU on which it is runnable, or 0 */
	bool is_running;
	uint32_t tgid; /* 0 while only the tid is known */
	uint32_t parent; /* the first one known; orphans keep it */
	uint32_t census; /* the last in which it was known to be alive */
	uint64_t birth;
	char name[RS_COMM_SIZE];
	uint8_t name_size;

	/* In a process's first thread. */
	bool has_had_threads;
	bool awaits_threads; /* it has been freed before them */
	uint64_t mm;
	uint32_t rss_kib[RS_RSS_KINDS];

	/* For the consumer. */
	uint64_t track;
	uint64_t process_track;
	bool name_is_pinned;
	struct activity *activity; /* freed with the task */
	struct marker_owner *markers;

	uint64_t private[]; /* see task_private() */
};

struct tasks {
	struct task *recent[256]; /* by tid: one that has been looked up, or else the idle task */
	struct map by_tid;
	struct map by_mm;
	struct task *idle;
	size_t private_size;
	uint32_t name_serial;
	uint32_t census;
};

/* Returns the zeroed bytes that the owner of the task's table asked tasks_init() for. */
static inline void *task_private(struct task *task)
{
	return task->private;
}

void tasks_init(struct tasks *tasks, size_t private_size);
void tasks_destroy(struct tasks *tasks);

static inline struct task *tasks_find(const struct tasks *tasks, uint32_t tid)
{
	return map_find(&tasks->by_tid, tid)->pointer;
}

struct task *tasks_add(struct tasks *tasks, uint32_t tid);
struct task *tasks_get_slowly(struct tasks *tasks, uint32_t tid) COLD;

/* Some task, and very likely the one with this tid. */
static inline struct task *tasks_guess(const struct tasks *tasks, uint32_t tid)
{
	return tasks->recent[tid % ARRAY_SIZE(tasks->recent)];
}

/* Makes do with a nameless task if nothing has described this tid yet. */
static inline struct task *tasks_get(struct tasks *tasks, uint32_t tid)
{
	struct task *task = tasks_guess(tasks, tid);

	return likely(task->tid == tid) ? task : tasks_get_slowly(tasks, tid);
}

void tasks_remove(struct tasks *tasks, struct task *task);
void tasks_rename(struct tasks *tasks, struct task *task, const char name[RS_COMM_SIZE]);

/* Whether the task once had this tid, but @described has it now. */
bool task_is_other_than(const struct task *task, const struct rs_task *described);
bool tasks_has_other_threads(const struct tasks *tasks, const struct task *process);
bool tasks_parent_is_alive(const struct tasks *tasks, const struct task *process);

/* An mm of 0 leaves the process with none. */
void tasks_set_mm(struct tasks *tasks, struct task *process, uint64_t mm);
struct task *tasks_owner_of(const struct tasks *tasks, uint64_t mm);

#endif
