/* SPDX-License-Identifier: MIT */
/*
 * The recent past of every thread and CPU, kept up to date as a timeline is replayed. Its memory is
 * bounded: the longest histories lose their older halves.
 */
#ifndef EXPLAIN_PAST_H
#define EXPLAIN_PAST_H

#include "analysis/slices.h"
#include "explain/history.h"

#define MAX_SPANS ((size_t)300000)

/* The function of a timer, a tasklet or a work item, while it runs. */
struct callback {
	const char *name; /* NULL if none is running */
	enum slice_kind kind;
	uint64_t start;
	uint64_t due; /* of an hrtimer, or 0 */
	bool is_inexact;
	struct context *queued; /* of a work item: a reference to its WAKER_WORK */
};

struct handler {
	const char *name;
	uint64_t start;
};

/* A request to a disk that has just been completed. */
struct completion {
	const char *disk; /* NULL if there is none */
	uint64_t queued, issued, time;
	struct past_thread *submitter;
};

/* What runs in one context: a hard interrupt, or else a thread with the softirqs on top of it. */
struct running {
	struct callback callback;
	struct completion completion;
};

/* Why a thread that waits for a CPU, or has just got one, was delayed. */
enum delay_kind {
	DELAY_NONE,
	DELAY_LATE, /* It was woken, or its timer was due. */
	DELAY_PREEMPTED,
	DELAY_BLOCKED, /* in a sleep that it cannot have chosen */
	DELAY_WAITING, /* in one that may be a stall, or may just be a lack of work */
	/* The past does not find these. */
	DELAY_SLICE,
	DELAY_HANDLER,
	DELAY_REQUEST,
};

/* This is in the ->data of a struct thread. Each CPU has one for its idle task too. */
struct past_thread {
	struct thread *thread;
	struct history history;
	int16_t prio, own_prio;
	bool is_throttled; /* as it leaves its CPU */

	struct running running;
	struct callback work; /* as a worker */
	struct context *softirq; /* a reference to the WAKER_SOFTIRQ that runs on it, or NULL */
	enum activity memory; /* a fault or reclaim */
	const char *file; /* of the fault, or NULL */

	uint64_t woken_at, running_since;
	/* The wait that its next turn on a CPU ends; and the sleep before that, if it may be a delay. */
	enum delay_kind wait_kind, sleep_kind;
	uint64_t wait_start, sleep_start;
};

struct past_cpu {
	struct history history, irqs_off, preempt_off;
	struct past_thread idle;
	struct past_thread *current; /* NULL until its first switch */
	struct running in_handler;
	struct handler handlers[MAX_OPEN_IRQS]; /* as many as the timeline's ->irq_depth */
	struct handler last_handler; /* the last to return, until the next switch; or zeros */
	struct context *raised[NR_SOFTIRQS]; /* references to the softirqs that are pending */
	uint64_t last_time, time_before; /* of its last two events that differ in time */
};

struct past {
	struct timeline *timeline;
	struct past_cpu *cpus;
	bool has_switches;
	struct history gaps;
	unsigned int open_gaps;
	struct map names; /* strings, by their hashes */
	struct map queued_work; /* references to a WAKER_WORK, by the item's id */
	size_t span_count, trim_at;
	uint64_t last_refill; /* when a timer last gave throttled threads a new share of CPU time */

	/* A request's slice and its ftrace event have the same time, and may come in either order. */
	struct completion completion;
	uint64_t completion_event_time;
	uint16_t completion_cpu;

	/* It is called when @thread has waited since ->wait_start, and runs from @time on @cpu. */
	void (*on_wait)(void *context, struct past_thread *thread, uint64_t time, uint16_t cpu);
	void *context;
};

/* @timeline must be open. Destroy the past before the timeline is rewound or closed. */
void past_init(struct past *past, struct timeline *timeline);
void past_destroy(struct past *past);

/* Call these from the hooks of struct observer that have the same names. */
void past_take_state(struct past *past, struct thread *thread);
void past_take_begin(struct past *past, const struct item *item, const struct track_event *te,
		     enum slice_kind kind);
void past_take_slice(struct past *past, const struct slice *slice);
void past_take_item(struct past *past, const struct item *item, struct thread *owner);

/* Returns the past of @thread, which must not be the idle task. */
struct past_thread *past_of(struct thread *thread);

/* Returns a string that lasts as long as @past does. Equal texts give the same pointer. */
const char *past_name(struct past *past, struct text text);

/* Returns whether the trace was recorded with the event @type. */
static inline bool past_has(const struct past *past, enum rs_type type)
{
	return rs_events_has(&timeline_metadata(past->timeline)->info.events, type);
}

/* The rest is for the files that keep the past. */

/* past.c: these add a span at @time, if what the CPU or the thread does has changed. */
void past_update_cpu(struct past *past, uint16_t cpu, uint64_t time);
void past_update_thread(struct past *past, struct past_thread *thread, uint64_t time);
/* These add a span in any case. */
void past_enter_state(struct past *past, struct past_thread *thread, uint64_t time,
		      enum span_kind kind, uint16_t cpu);
void past_add(struct past *past, struct history *history, const struct span *span);

/* past_sched.c */
void past_take_switch(struct past *past, const struct item *item, struct thread *prev);
void past_take_waking(struct past *past, const struct item *item);
void past_take_birth(struct past *past, const struct item *item);
void past_take_migration(struct past *past, const struct item *item);
void past_take_sample(struct past *past, const struct item *item);
void past_take_priority(struct past *past, const struct slice *slice);

/* past_contexts.c */

/* Returns a reference to the context that runs on @cpu. @irq_context has any known RS_IN_* bits. */
struct context *past_context(struct past *past, uint16_t cpu, uint64_t time, uint32_t irq_context);
/* Returns a reference to the context of the handler that has last returned on @cpu. */
struct context *past_last_handler(const struct past *past, uint16_t cpu, uint64_t time);
/* Returns the name of the innermost handler or timer in a hard interrupt on @cpu, or NULL. */
const char *past_hard_irq(const struct past *past, uint16_t cpu);
void past_take_irq(struct past *past, const struct item *item);
void past_take_completion(struct past *past, const struct item *item);
void past_take_request(struct past *past, const struct slice *slice);
void past_begin_callback(struct past *past, const struct item *item, const struct track_event *te,
			 enum slice_kind kind);
void past_end_callback(struct past *past, const struct slice *slice);
void past_take_queued_work(struct past *past, const struct slice *slice);
/* Forgets the softirqs that are pending and the work that is queued. */
void past_forget_requests(struct past *past);

#endif
