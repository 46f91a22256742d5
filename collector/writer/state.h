/* SPDX-License-Identifier: MIT */
/* The state that the writer's core and its services share. What a group needs alone is not here. */
#ifndef WRITER_STATE_H
#define WRITER_STATE_H

#include "model/tasks.h"
#include "perfetto/bundle.h"
#include "perfetto/track_events.h"
#include "symbols/resolver.h"
#include "writer/group_list.h"
#include "writer/opaque_id.h"
#include "writer/writer.h"

/* The writer's part of a struct task. The groups' parts follow it. */
struct writer_task {
	struct slice_stack *slices; /* those on its own track; NULL until it has had one */
	struct named_slices *imported; /* NULL until it has had an event in PLACE_USER */
	struct raw_stack *callstacks[RS_STACK_KINDS]; /* each waits for its event; or NULL */
	bool name_is_pinned; /* a ProcessTree has named it, which outranks any task_rename */
	bool awaits_threads; /* it is a first thread, and was freed before the others */
	uint64_t busiest_state[]; /* see task_state() */
};

/* Returns the writer's part of @task. */
static inline struct writer_task *writer_task_of(struct task *task)
{
	return task_private(task);
}

/* A process's first thread, as its RS_TASK_FREE described it. */
struct freed_leader {
	struct rs_task task;
	uint64_t time;
};

struct cpu {
	struct bundle *bundle; /* NULL until its first ftrace event */
	uint32_t number;
	void *group_states[GROUP_COUNT]; /* see cpu_state() */
	struct slice_stack *slices; /* those that belong to no thread; NULL until it has had one */

	/* Kept by gaps.c. */
	struct rs_cpu_state state; /* the last one reported */
	uint8_t unrecorded_below; /* the tiers below this one are not being recorded */
	uint64_t loss_track;
	uint64_t offline_track;

	/* Kept by callstacks.c. */
	uint8_t *user_stack; /* the RS_STACK_PIECEs so far, joined */
	uint32_t user_stack_size;
	/* Callstacks that belong to no thread, and wait for their events. */
	struct raw_stack *callstacks[RS_STACK_KINDS];
	struct raw_stack *hardirq_callstacks[RS_STACK_KINDS];

	/* Kept by imported.c. Each is NULL until it has had an event. */
	struct named_slices *imported_user;
	struct named_slices *imported_kernel;

	uint64_t busiest_state[]; /* see cpu_state() */
};

/* Handles an event that happened on @cpu. */
typedef void event_handler_fn(struct writer *writer, struct cpu *cpu, const struct event *event);

/* A list of these ends with a zeroed one. */
struct event_handler {
	enum rs_type type;
	event_handler_fn *handle;
};

struct writer {
	struct tasks tasks;
	struct cpu **cpus; /* info.cpu_limit of them */
	struct output output;
	struct tracks tracks;
	struct trace_info info;
	struct writer_totals totals; /* but for bytes and error, which are the output's */
	struct functions functions; /* the kernel's, by address */
	struct resolver resolver;
	struct opaque_key opaque_key;

	event_handler_fn *handlers[RS_TYPES]; /* every list of handlers, flattened */
	struct writer_group *hooks; /* see call_hooks() */
	void *group_states[GROUP_COUNT]; /* see group_state() */
	size_t task_state_offsets[GROUP_COUNT]; /* see task_state() */

	uint32_t events_until_flush; /* see flush_count_events() */
	uint32_t dumps_at_last_flush; /* see identity_flush() */
	uint64_t size_at_flush; /* of the file, after the last writer_flush() */
	bool is_truncated;

	/* Kept by gaps.c. */
	uint32_t cpus_in_gap[RS_TIERS]; /* by tier: how many CPUs may be hiding its events */
	uint64_t suspend_track;
	bool is_suspended;

	/* The uuids of parent tracks. Each is 0 until it has a child. */
	uint64_t loss_parent;
	uint64_t memory_parent;
	uint64_t cpus_parent;
	uint64_t imported_parent;

	/* Kept by identity.c. Indexed by the low bits of a pid: the last one freed there. */
	struct freed_leader freed_leaders[32];

	uint64_t busiest_state[]; /* see group_state() */
};

/* Returns whether the source was asked for events of this type. */
static inline bool writer_has(const struct writer *writer, enum rs_type type)
{
	return rs_events_has(&writer->info.events, type);
}

/*
 * Notes that a packet names @tid. Perfetto will list that thread, so identity.c must know of it, to
 * give it a name even if it dies before anything has described it.
 */
static inline void writer_mention_task(struct writer *writer, uint32_t tid)
{
	tasks_get(&writer->tasks, tid);
}

/* Returns false while any CPU may be hiding events of @tier, and so the other half of a pair. */
static inline bool writer_can_pair(const struct writer *writer, enum rs_tier tier)
{
	return !writer->cpus_in_gap[tier];
}

#endif
