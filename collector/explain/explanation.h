/* SPDX-License-Identifier: MIT */
/* An explanation is a delay, split into parts by their causes. The parts sum to the whole. */
#ifndef EXPLAIN_EXPLANATION_H
#define EXPLAIN_EXPLANATION_H

#include "explain/past.h"
#include "explain/reasons.h"

/* Past this many parts, the rest of each reason becomes one part. */
#define MAX_PARTS 256
#define MAX_STEPS 20000

/* A thread as it was at some time. */
struct party {
	const char *name; /* NULL if there is no thread */
	uint32_t tid;
	uint32_t pid;
	int prio; /* its own */
	int policy; /* or UNKNOWN_POLICY */
	bool is_boosted; /* It had inherited a higher priority. */
};

/* One of the threads that a delay leads through. Each waited for the next. */
struct link {
	const struct link *waiter; /* NULL for the delayed thread itself */
	struct past_thread *thread;
	const struct span *span; /* what that thread was doing */
	unsigned int depth; /* how many waiters there are */
};

/* A stretch of a delay that has one reason. */
struct piece {
	uint64_t from, to;
	enum reason reason;
	const struct link *link; /* the last thread in the chain, or NULL */
	const char *who; /* NULL if it is that thread, or the rival */
	const struct span *rival; /* of a CPU, whose thread had it; or NULL */
	const struct callstack *stack;
};

struct part {
	enum reason reason;
	const char *who;
	uint64_t ns;

	/* These are of its longest piece. */
	uint64_t longest_ns;
	struct party rival;
	struct party *chain; /* the threads that were waited for, the first one first */
	size_t chain_length;

	const struct callstack *stack; /* the one that has most of the time, if any has; or NULL */
	uint64_t stack_lead_ns;
};

/* A piece, as it is drawn. */
struct step {
	uint64_t from, to;
	enum reason reason;
	const char *who;
	struct party thread; /* the last in the chain */
};

/* Its strings last as long as the past, and its callstacks as long as the timeline. */
struct explanation {
	enum delay_kind kind;
	struct party thread;
	const char *subject; /* a slice, a handler or a disk; or NULL */
	const char *trigger; /* or NULL */
	uint64_t start, total_ns;
	int cpu; /* or -1 */
	uint64_t count; /* of the delays that it sums; 0 if it is just one */
	const struct callstack *stack; /* of the thread's own longest sleep, or NULL */
	uint64_t stack_ns;

	struct part *parts;
	size_t part_count;
	bool keeps_steps;
	struct step *steps; /* the first MAX_STEPS, in order of time */
	size_t step_count;
};

/* Returns @thread as @span shows it, which may be of SPAN_UNKNOWN. */
struct party party_of(struct past *past, const struct past_thread *thread, const struct span *span);

/* Returns the name of the delayed thread; or of the subject, if there is no thread. */
const char *explanation_name(const struct explanation *explanation);

/* Returns whether events were lost during the delay. */
bool explanation_has_loss(const struct explanation *explanation);

void explanation_add(struct explanation *explanation, struct past *past, const struct piece *piece);

/* Puts the largest part first. */
void explanation_sort(struct explanation *explanation);
void explanation_destroy(struct explanation *explanation);

#endif
