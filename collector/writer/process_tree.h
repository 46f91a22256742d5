/* SPDX-License-Identifier: MIT */
/*
 * Writes the ProcessTree packets that name a thread or a process and tie the two together.
 * In each function, @event is the one that describes @task.
 */
#ifndef WRITER_PROCESS_TREE_H
#define WRITER_PROCESS_TREE_H

#include "writer/state.h"

/* Describes a process: its parent, user and command line. @task is its first thread. */
void describe_process(struct writer *writer, const struct event *event, struct task *task);

/* Describes a thread: its name and its process. This pins the name. */
void describe_thread(struct writer *writer, const struct event *event, struct task *task);

/* Shows the new command line of a process that Perfetto already knows. */
void describe_program(struct writer *writer, const struct event *event, struct task *task);

#endif
