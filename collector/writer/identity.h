/* SPDX-License-Identifier: MIT */
/* Follows the birth, renames, execs and death of each task, and tells the groups of them. */
#ifndef WRITER_IDENTITY_H
#define WRITER_IDENTITY_H

#include "writer/state.h"

/* For the RS_TASK_* events. */
extern const struct event_handler identity_handlers[];

/*
 * Ends the tasks that died in a gap: those that the task dump after it did not list. A dump runs
 * ahead of the events, so a task that it left out may yet appear in them. Such a task is therefore
 * ended only by the second call after the dump, when the events have caught up.
 */
void identity_flush(struct writer *writer, uint64_t time);

/* Frees every task, and writes nothing. */
void identity_destroy(struct writer *writer);

#endif
