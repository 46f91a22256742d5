/* SPDX-License-Identifier: MIT */
/* The core's side of the interface in group.h: it sets up the groups, and calls their hooks. */
#ifndef WRITER_HOOKS_H
#define WRITER_HOOKS_H

#include "writer/group.h"

extern const struct writer_group *const writer_groups[GROUP_COUNT];

/*
 * Calls @hook in each group that has it, in the order of WRITER_GROUPS. In writer->hooks[n], each
 * hook is that of the nth group that has one, so the other groups cost nothing.
 */
#define call_hooks(hook, writer, ...)                                               \
	for (const struct writer_group *each = (writer)->hooks; each->hook; each++) \
	each->hook(writer, ##__VA_ARGS__)

/* Makes writer->tasks and each group's state, and runs the init hooks. writer->cpus must exist. */
void groups_init(struct writer *writer);

/* Runs the destroy hooks, and frees the groups' state. Every task's must have been destroyed. */
void groups_destroy(struct writer *writer);

#endif
