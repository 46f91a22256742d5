/* SPDX-License-Identifier: MIT */
/* A history is what one thread or one CPU has done, as spans of time that follow each other. */
#ifndef EXPLAIN_HISTORY_H
#define EXPLAIN_HISTORY_H

#include "model/callstacks.h"

struct past_thread;

enum waker_kind {
	WAKER_UNKNOWN, /* an interrupt that the trace does not show */
	WAKER_THREAD,
	WAKER_IRQ,
	WAKER_SOFTIRQ,
	WAKER_WORK,
	WAKER_TIMER,
	WAKER_DISK,
};

/* The code that woke a thread, raised a softirq or queued work. It is shared, and never changes. */
struct context {
	uint32_t refcount;
	uint8_t kind; /* an enum waker_kind */
	uint8_t depth; /* how many follow through ->requester */
	uint16_t cpu;
	bool is_network; /* a softirq of the network's */
	bool is_inexact; /* a timer for whose very time no interrupt was set */

	/* From this time on, it was up to ->thread, or else to the CPU, to get on with it. */
	uint64_t since;
	struct past_thread *thread;
	const char *name; /* of the handler, the function or the disk */
	struct context *requester; /* what raised the softirq or queued the work; or NULL */

	uint64_t due; /* when a timer was due, or 0; or when a request went to the disk */
	uint64_t queued; /* when that request was submitted */
	struct past_thread *submitter; /* may be NULL */
};

/* Returns a copy of @like with one reference. It takes a reference to the ->requester. */
struct context *context_new(const struct context *like);

/* These add and drop a reference. @context may be NULL. The first returns it. */
struct context *context_get(struct context *context);
void context_put(struct context *context);

enum span_kind {
	SPAN_UNKNOWN, /* also a time without masking, or without a gap, in those histories */
	/* Of a thread. */
	SPAN_RUNNING,
	SPAN_RUNNABLE,
	SPAN_THROTTLED,
	SPAN_SLEEPING,
	SPAN_UNINTERRUPTIBLE,
	/* Of a CPU. */
	SPAN_IDLE,
	SPAN_THREAD,
	SPAN_SOFTIRQ,
	SPAN_IRQ,
	SPAN_MASKED,
	/* Of the whole trace. */
	SPAN_LOST,
	SPAN_SUSPENDED,
};

/* What a thread is in the middle of. */
enum activity { ACTIVITY_NONE, ACTIVITY_WORK, ACTIVITY_FAULT, ACTIVITY_RECLAIM };

/* It lasts until the next one starts. */
struct span {
	uint64_t start;
	union {
		struct past_thread *thread; /* on a CPU, the current one */
		struct context *waker; /* in a sleep, a reference to what ended it; or NULL */
	};
	const char *name; /* of the handler, function or file; or NULL */
	const struct callstack *stack; /* may be NULL */
	int16_t prio;
	int16_t own_prio; /* without what it has inherited */
	uint16_t cpu;
	uint8_t kind; /* an enum span_kind */
	uint8_t activity : 2; /* an enum activity */
	uint8_t follows_switch : 1; /* on a CPU */
	uint8_t policy : 3; /* SCHED_*, as it was last seen; a change may show only later */
};

static inline bool span_is_asleep(const struct span *span)
{
	return span->kind == SPAN_SLEEPING || span->kind == SPAN_UNINTERRUPTIBLE;
}

static inline bool span_waits_for_cpu(const struct span *span)
{
	return span->kind == SPAN_RUNNABLE || span->kind == SPAN_THROTTLED;
}

/* Returns what a span of ACTIVITY_FAULT has faulted on. */
static inline const char *span_faulted_memory(const struct span *span)
{
	return span->name ? span->name : "anonymous memory";
}

/* All zeros is an empty history. */
struct history {
	struct span *spans;
	uint32_t count;
	uint32_t room;
};

/* Appends @span, and moves its start to that of the last one if it is earlier. */
void history_add(struct history *history, const struct span *span);

/* Forgets the first @count spans. With all of them, it frees the history's memory. */
void history_forget(struct history *history, uint32_t count);

/* Returns the last span. For an empty history it is of SPAN_UNKNOWN, and changing it does nothing. */
struct span *history_last(const struct history *history);

/* A part of a span. */
struct overlap {
	uint64_t from;
	uint64_t to;
	const struct span *span; /* It is of SPAN_UNKNOWN before the history's start. */
	uint64_t span_end; /* UINT64_MAX if the span is the last */
	uint32_t next; /* the index of the following span */
};

/* Returns the first part of the time from @from to @to. Its ->span is NULL if that is empty. */
struct overlap history_first(const struct history *history, uint64_t from, uint64_t to);
struct overlap history_next(const struct history *history, const struct overlap *last, uint64_t to);

/* Visits the spans from @from to @to, in order. Their overlaps cover that time exactly. */
#define history_for_each(history, each, from, to)                               \
	for (struct overlap each = history_first(history, from, to); each.span; \
	     each = history_next(history, &each, to))

#endif
