/* SPDX-License-Identifier: MIT */
/* The event: what every source yields and every consumer takes. */
#ifndef EVENT_EVENT_H
#define EVENT_EVENT_H

#include "base/base.h"
#include "uapi/events.h"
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
	union {
		const void *fields;
		const struct rs_context *context;
		const struct rs_cpu_state *state;
		const struct rs_disk *disk;
		const struct rs_task *task;
		const struct rs_program *program;
		const struct rs_switch *switched;
		const struct rs_waking *waking;
		const struct rs_migration *migration;
		const struct rs_irq *irq;
		const struct rs_irq_exit *irq_exit;
		const struct rs_request *request;
		const struct rs_completion *completion;
		const struct rs_memory *memory;
		const struct rs_rss *rss;
		const struct rs_reclaim_begin *reclaim_begin;
		const struct rs_reclaim_end *reclaim_end;
		const struct rs_victim *victim;
		const struct rs_alloc *alloc;
		const struct rs_free *free;
		const struct rs_syscall *syscall;
		const struct rs_syscall_exit *syscall_exit;
		const struct rs_fault *fault;
		const struct rs_work *work;
		const struct rs_signal *signal;
		const struct rs_cpu_power *cpu_power;
		const struct rs_phase *phase;
		const struct rs_contention *contention;
		const struct rs_marker *marker;
		const struct rs_trigger *trigger;
		const struct rs_stack *stack;
		const struct rs_stack_piece *piece;
		const struct rs_call *call;
		const struct rs_return *returned;
		const struct rs_mapping *mapping;
	};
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
	return type == RS_TASK_FOUND || (type >= RS_TASK_NEW && type <= RS_TASK_FREE);
}

/* By birth, so that a process comes before its threads and its children. */
static inline int task_compare_age(const struct rs_task *a, const struct rs_task *b)
{
	if (a->birth != b->birth)
		return a->birth < b->birth ? -1 : 1;
	return (a->tid > b->tid) - (a->tid < b->tid);
}

/* Sets of events are masks of RS_BIT(). */
uint64_t events_in_group(const char *group);

uint64_t events_with_dependents(uint64_t events);

#endif
