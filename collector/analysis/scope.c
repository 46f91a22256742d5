// SPDX-License-Identifier: MIT
#include "analysis/scope.h"

#include <stdlib.h>

#include "analysis/timeline.h"
#include "model/tasks.h"

bool scope_lists_number(const struct scope *scope, uint32_t pid, uint32_t tid)
{
	for (size_t i = 0; i < scope->pid_count; i++)
		if (scope->pids[i] == pid || scope->pids[i] == tid)
			return true;
	return false;
}

uint32_t scope_match_name(const struct scope *scope, const char *name)
{
	uint32_t found = 0;

	for (size_t i = 0; i < scope->name_count; i++)
		if (task_name_matches(scope->names[i], name))
			found |= 1u << i;
	return found;
}

static uint32_t names_of(const struct scope *scope, const struct thread *thread)
{
	if (!thread)
		return 0;
	return scope_match_name(scope, thread->name);
}

static uint64_t key_of(const struct thread *thread)
{
	return (thread->birth * HASH_MULTIPLIER + thread->tid) << 1 | 1;
}

const char *scope_resolve_names(struct timeline *timeline)
{
	const struct scope scope = timeline->scope;
	struct map leaders; /* the latest first thread with each pid */
	uint32_t found = 0;

	if (!scope.name_count || timeline->reader.is_live)
		return NULL;
	timeline_run(timeline, NULL);
	map_init(&leaders);
	/* A thread may appear before its leader does, so the first of each pid is entered ahead. */
	for (size_t i = timeline->thread_count; i > 0; i--)
		map_insert(&leaders, timeline->threads[i - 1]->tid)->pointer =
			timeline->threads[i - 1];
	for (size_t i = 0; i < timeline->thread_count; i++) {
		struct thread *thread = timeline->threads[i];
		uint32_t names;

		map_insert(&leaders, thread->tid)->pointer = thread;
		names = names_of(&scope, thread) |
			names_of(&scope, map_find(&leaders, thread->pid)->pointer);
		if (names)
			map_insert(&timeline->named, key_of(thread))->number = 1;
		found |= names;
	}
	map_destroy(&leaders);
	timeline_rewind(timeline);

	for (size_t i = 0; i < scope.name_count; i++)
		if (!(found & 1u << i))
			return timeline->scope.names[i];
	return NULL;
}

bool scope_lists_thread(const struct timeline *timeline, const struct thread *thread)
{
	const struct scope *scope = &timeline->scope;

	if (!thread)
		return false;
	if (scope_lists_number(scope, thread->pid, thread->tid))
		return true;
	if (!timeline->reader.is_live)
		return map_find(&timeline->named, key_of(thread))->number;
	return names_of(scope, thread) ||
	       names_of(scope, map_find(&timeline->alive, thread->pid)->pointer);
}

bool timeline_has_task(const struct timeline *timeline, uint32_t pid, uint32_t tid)
{
	const struct thread *thread;

	if (scope_has_all_tasks(&timeline->scope) || scope_lists_number(&timeline->scope, pid, tid))
		return true;
	thread = map_find(&timeline->alive, tid)->pointer;
	if (!thread)
		thread = map_find(&timeline->alive, pid)->pointer;
	return scope_lists_thread(timeline, thread);
}

/* Such a track's name ends with the CPU. A merge may move that CPU. */
int cpu_of_track(const struct track *track)
{
	const char *number = strstr(track->name, " Cpu ");

	if (!number || strchr(track->name, ':'))
		return NO_CPU;
	return (int)(strtoul(number + strlen(" Cpu "), NULL, 10) % MAX_CPUS);
}
