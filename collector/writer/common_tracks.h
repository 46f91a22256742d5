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

#endif
