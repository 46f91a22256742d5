/* SPDX-License-Identifier: MIT */
/*
 * The interface between the writer and a group: a file in groups/ that turns some related events
 * into packets. A group exports only its struct writer_group. It may use the services that this
 * header includes, and never another group.
 */
#ifndef WRITER_GROUP_H
#define WRITER_GROUP_H

#include "writer/bundles.h"
#include "writer/callstacks.h"
#include "writer/common_tracks.h"
#include "writer/slice_stack.h"
#include "writer/state.h"

enum gap_cause {
	GAP_LOSS, /* a ring is full */
	GAP_OFFLINE, /* the CPU is offline, or has not begun to record */
	GAP_SUSPEND,
	GAP_STOP, /* the capture has ended */
	GAP_TASK_END, /* the task is gone; only task_gap_begin() sees this */
};

/*
 * The begin or end of a time in which some events go unrecorded. Perfetto repairs nothing at a gap,
 * so a group must end whatever it has open, and must pair nothing across one.
 */
struct gap {
	uint64_t time;
	enum gap_cause cause;
	uint32_t tiers; /* see gap_affects() */
	uint32_t tid; /* of the CPU's current task, or GAP_TID_UNKNOWN */
	int prio; /* of that task */
};

/* At the end of a suspend, a CPU that did not report it still runs what it ran at the begin. */
#define GAP_TID_UNKNOWN UINT32_MAX

/* Returns whether the events of @tier are among those that stop, or start again, at @gap. */
static inline bool gap_affects(const struct gap *gap, enum rs_tier tier)
{
	return gap->tiers & 1u << tier;
}

struct writer_group {
	const struct event_handler *handlers;

	/* The sizes of the group's private state, which starts as zeros. Any may be 0. */
	size_t state_size;
	size_t cpu_state_size;
	size_t task_state_size; /* every task has this, so keep what is large behind a pointer */

	/* Each hook is optional. A new kind of hook also needs a line in append_hooks(). */

	/* Runs before the first event. It must write nothing. */
	void (*init)(struct writer *writer);
	/* Frees what the group's own state and its CPUs' point to. */
	void (*destroy)(struct writer *writer);
	/* Writes what the group has held back. No event from before @time is still to come. */
	void (*flush)(struct writer *writer, uint64_t time);

	/* One CPU stops, or starts, recording some tiers. cpu->state is still the earlier state. */
	void (*cpu_gap_begin)(struct writer *writer, struct cpu *cpu, const struct gap *gap);
	void (*cpu_gap_end)(struct writer *writer, struct cpu *cpu, const struct gap *gap);
	/* The first CPU loses some tiers, or stops. End whatever another CPU might have ended. */
	void (*gap_begin)(struct writer *writer, const struct gap *gap);
	/* Follows gap_begin() for each task, maybe more than once. It also precedes task_free(). */
	void (*task_gap_begin)(struct writer *writer, struct task *task, const struct gap *gap);

	/* A task is born on @cpu, and is runnable. */
	void (*task_new)(struct writer *writer, struct cpu *cpu, struct task *task, uint64_t time);
	/* A process runs a new program. */
	void (*task_exec)(struct writer *writer, struct task *task, uint64_t time);
	/* That exec was run by @former, which takes over the tid of @task and is then freed. */
	void (*task_change_tid)(struct writer *writer, struct cpu *cpu, struct task *former,
				struct task *task, uint64_t time);
	/* A task exits. It may still run for a while. */
	void (*task_exit)(struct writer *writer, struct task *task, uint64_t time);
	/* A task is gone. Drop every pointer to it. */
	void (*task_free)(struct writer *writer, struct task *task, uint64_t time);
	/* Frees what a task's state points to, after task_free() or as the writer is freed. */
	void (*task_destroy)(struct writer *writer, struct task *task);
};

#define X(id, name) extern const struct writer_group name##_group;
WRITER_GROUPS(X)
#undef X

/*
 * The group with the commonest events has its states right behind the writer's own, where the
 * compiler knows their places.
 */
#define BUSIEST_GROUP GROUP_SCHED

/* Returns the group's state for the whole trace. */
static inline void *group_state(const struct writer *writer, enum group_id group)
{
	if (group == BUSIEST_GROUP)
		return (void *)writer->busiest_state;
	return writer->group_states[group];
}

/* Returns the group's state for one CPU. */
static inline void *cpu_state(const struct cpu *cpu, enum group_id group)
{
	if (group == BUSIEST_GROUP)
		return (void *)cpu->busiest_state;
	return cpu->group_states[group];
}

/* Returns the group's state for one task. */
static inline void *task_state(const struct writer *writer, struct task *task, enum group_id group)
{
	if (group == BUSIEST_GROUP)
		return writer_task_of(task)->busiest_state;
	return (char *)task + writer->task_state_offsets[group];
}

#endif
