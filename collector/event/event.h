/* SPDX-License-Identifier: MIT */
/* The event: what every source yields, and what the models and the writer take. */
#ifndef EVENT_EVENT_H
#define EVENT_EVENT_H

#include "base/base.h"
#include "uapi/event_set.h"
#include "uapi/stacks.h"

/*
 * One event. Its fields and text belong to its source, and last only until the source's
 * next event. A handler reads the fields through a local of the right type:
 *
 *	const struct rs_switch *fields = event->fields;
 */
struct event {
	uint64_t time; /* CLOCK_BOOTTIME in ns; never less than the last event's */
	uint32_t tid; /* the current task; 0 is the idle task */
	bool is_synthetic; /* the collector made it up, so its tid and cpu mean nothing */
	uint32_t cpu;
	uint32_t text_size;
	enum rs_type type;
	const char *text; /* only if the type has text; not terminated by a NUL */
	const void *fields; /* the struct that the type's row in RS_EVENTS names */
};

/* These two read the text of an event in which that is a list of 64-bit words. */
static inline size_t event_word_count(const struct event *event)
{
	return event->text_size / sizeof(uint64_t);
}

static inline uint64_t event_word(const struct event *event, size_t index)
{
	return ((const rs_u64 *)event->text)[index];
}

/* A function to which a source hands its events. */
typedef void event_taker(void *context, const struct event *event);

/* How an event is shown to users. It comes from the row in RS_EVENTS. */
struct event_info {
	const char *name;
	const char *group;
	const char *summary; /* "" for an internal record, which users never see */
};

/* The group of the events that every capture has. */
#define GROUP_ALWAYS "always"

extern const struct event_info event_table[RS_TYPES];

/* The names of the kinds of stack, as --stacks takes them. */
extern const char *const stack_kind_names[RS_STACK_KINDS];

/* Visits the events that users know by name, in the order in which they are listed. */
#define for_each_event_type(type)                                           \
	for (enum rs_type type = RS_BLOCK_END + 1; type < RS_TYPES; type++) \
		if (event_table[type].summary[0])

/* Returns whether the fields of @type start with a struct rs_task. */
static inline bool event_describes_task(enum rs_type type)
{
	switch (type) {
	case RS_TASK_FOUND:
	case RS_TASK_NEW:
	case RS_TASK_RENAME:
	case RS_TASK_EXEC:
	case RS_TASK_EXIT:
	case RS_TASK_FREE:
		return true;
	default:
		return false;
	}
}

/* Returns whether a switch puts its task to sleep while another CPU is already waking it. */
static inline bool switch_leaves_waking(const struct rs_switch *fields)
{
	return (fields->prev_state & ~RS_POLICY_BITS) > RS_STATE_IS_WAKING;
}

/*
 * Compares two tasks as qsort() needs, the oldest first. So a process comes before its
 * threads and its children.
 */
static inline int task_compare_age(const struct rs_task *a, const struct rs_task *b)
{
	if (a->birth != b->birth)
		return a->birth < b->birth ? -1 : 1;
	if (a->tid != b->tid)
		return a->tid < b->tid ? -1 : 1;
	return 0;
}

/* Returns the events of @group, ignoring case. An unknown group has none. */
struct rs_event_set events_in_group(const char *group);

#endif
