// SPDX-License-Identifier: MIT
#include "blackbox/lifetimes.h"

#include <stdlib.h>

/* The parent of every kernel thread, by which Perfetto knows them. It seldom runs. */
static const struct rs_task kthreadd = { .tid = 2, .tgid = 2, .ns_tid = 2, .comm = "kthreadd" };

struct lifetime {
	struct rs_task task;
	uint64_t described_at;
	bool has_birth;
};

void lifetimes_init(struct lifetimes *lifetimes, uint64_t start)
{
	*lifetimes = (struct lifetimes){ .start = start };
	map_init(&lifetimes->all);
	map_init(&lifetimes->processes);
}

void lifetimes_destroy(struct lifetimes *lifetimes)
{
	map_destroy_and_free(&lifetimes->all);
	map_destroy(&lifetimes->processes);
	free((void *)lifetimes->by_age);
}

/* The best description is the last one before the trace's start, or else the first after it. */
static bool is_better(const struct lifetimes *lifetimes, uint64_t time, uint64_t than)
{
	if (than > lifetimes->start)
		return time < than;
	return time >= than && time <= lifetimes->start;
}

void lifetimes_add(struct lifetimes *lifetimes, const struct rs_task *task, uint64_t time,
		   bool is_birth)
{
	const uint64_t key = (task->birth * HASH_MULTIPLIER ^ task->tid) | UINT64_C(1) << 63;
	struct lifetime *lifetime;

	if (!task->tid || !task->tgid)
		return;
	lifetime = map_get(&lifetimes->all, key, sizeof(*lifetime));
	if (!lifetime->task.tid || is_better(lifetimes, time, lifetime->described_at)) {
		lifetime->task = *task;
		lifetime->described_at = time;
	}
	if (is_birth && time > lifetimes->start)
		lifetime->has_birth = true;
	map_insert(&lifetimes->processes, task->tgid);
}

static int compare_age(const void *left, const void *right)
{
	const struct lifetime *const *a = left, *const *b = right;

	return task_compare_age(&(*a)->task, &(*b)->task);
}

static bool has_process(const struct lifetimes *lifetimes, uint32_t pid)
{
	return map_find(&lifetimes->processes, pid)->key;
}

void lifetimes_sort(struct lifetimes *lifetimes)
{
	if (!has_process(lifetimes, kthreadd.tgid))
		lifetimes_add(lifetimes, &kthreadd, 0, false);
	lifetimes->by_age = xcalloc(lifetimes->all.count, sizeof(struct lifetime *));
	map_for_each(&lifetimes->all, entry) {
		struct lifetime *lifetime = entry->pointer;

		/* Perfetto would list a parent that nothing names. */
		if (!has_process(lifetimes, lifetime->task.parent))
			lifetime->task.parent = 0;
		if (!lifetime->has_birth)
			lifetimes->by_age[lifetimes->count++] = lifetime;
	}
	qsort((void *)lifetimes->by_age, lifetimes->count, sizeof(struct lifetime *), compare_age);
}

const struct rs_task *lifetimes_next(struct lifetimes *lifetimes, uint64_t time)
{
	if (lifetimes->next == lifetimes->count ||
	    lifetimes->by_age[lifetimes->next]->task.birth > time)
		return NULL;
	return &lifetimes->by_age[lifetimes->next++]->task;
}
