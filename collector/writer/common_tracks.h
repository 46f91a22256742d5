/* SPDX-License-Identifier: MIT */
/* A service for groups: the tracks that several of them use, or hang their own tracks under. */
#ifndef WRITER_COMMON_TRACKS_H
#define WRITER_COMMON_TRACKS_H

#include "writer/state.h"

/*
 * Returns the uuid of the thread's own track, and describes it the first time. Returns 0 for the
 * idle task, and for a task whose process is not known.
 */
static inline uint64_t thread_track(struct writer *writer, uint64_t time, struct task *task)
{
	if (!task->tgid)
		return 0;
	if (unlikely(!task->track))
		return tracks_of_thread(&writer->tracks, time, task);
	return task->track;
}

/* Returns the uuid of the parent track "Memory", and describes it the first time. */
static inline uint64_t memory_track(struct writer *writer, uint64_t time)
{
	if (!writer->memory_parent)
		writer->memory_parent = tracks_add(&writer->tracks, time, 0, "Memory");
	return writer->memory_parent;
}

/*
 * Returns the uuid of the parent track "CPU activity", and describes it the first time. Perfetto's
 * UI folds away a track that has neither a parent nor children.
 */
static inline uint64_t cpus_track(struct writer *writer, uint64_t time)
{
	if (!writer->cpus_parent)
		writer->cpus_parent = tracks_add(&writer->tracks, time, 0, "CPU activity");
	return writer->cpus_parent;
}

/* A child of a thread's track that bears the thread's name, such as "gzip waits". */
struct named_child {
	uint64_t track; /* 0 until it is described */
	char thread_name[RS_COMM_SIZE];
};

/*
 * Returns the uuid of @child. A track cannot be renamed, so a thread that has a new name gets a new
 * track. The thread must have its own track, and @child no open slice.
 */
static inline uint64_t named_child_track(struct writer *writer, uint64_t time,
					 const struct task *task, struct named_child *child,
					 const char *contents)
{
	if (unlikely(!child->track || strcmp(child->thread_name, task->name) != 0)) {
		child->track = tracks_add(&writer->tracks, time, task->track, "%s %s", task->name,
					  contents);
		memcpy(child->thread_name, task->name, sizeof(task->name));
	}
	return child->track;
}

#endif
