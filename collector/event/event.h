/* SPDX-License-Identifier: MIT */
/* The event: what every source yields and every consumer takes. */
#ifndef EVENT_EVENT_H
#define EVENT_EVENT_H

#include "base/base.h"
#include "uapi/event_set.h"
#include "uapi/stacks.h"

/* The fields and the text are only lent, until the source's next event. */
struct event {
	uint64_t time; /* CLOCK_BOOTTIME; it never goes back */
	uint32_t tid; /* the current task; 0 is the idle task */
	uint32_t cpu;
	enum rs_type type;
	bool is_synthetic; /* by the collector, so that its tid and cpu say nothing */
	uint32_t text_size;
	const char *text; /* with no NUL at its end */
	const void *fields; /* the struct that the type's row in RS_EVENTS names */
};

typedef void event_taker(void *context, const struct event *event);

struct event_info {
	const char *name;
	const char *group;
	const char *summary; /* "" for the ring's own bookkeeping */
};

#define GROUP_ALWAYS "always"

extern const struct event_info event_table[RS_TYPES];

extern const char *const stack_kind_names[RS_STACK_KINDS];

/* Visits the events that users know by name. */
#define for_each_event_type(type)                                           \
	for (enum rs_type type = RS_BLOCK_END + 1; type < RS_TYPES; type++) \
		if (event_table[type].summary[0])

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

/* By birth, so that a process comes before its threads and its children. */
static inline int task_compare_age(const struct rs_task *a, const struct rs_task *b)
{
	if (a->birth != b->birth)
		return a->birth < b->birth ? -1 : 1;
	return (a->tid > b->tid) - (a->tid < b->tid);
}

/* Returns the events of @group, in any case of letters. An unknown group has none. */
struct rs_event_set events_in_group(const char *group);

#endif
