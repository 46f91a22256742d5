/* SPDX-License-Identifier: MIT */
/* Keeps the longest of the delays that it is offered, and explains them once it can. */
#ifndef EXPLAIN_RANKING_H
#define EXPLAIN_RANKING_H

#include "explain/explanation.h"

#define MAX_LEGS 16

/* A request passes from thread to thread. Each accounts for the time up to the end of its leg. */
struct leg {
	struct past_thread *thread; /* NULL if it is not known */
	uint64_t end;
};

struct delay {
	enum delay_kind kind;
	uint64_t start;
	struct leg legs[MAX_LEGS]; /* in order; most delays have one */
	size_t leg_count;
	int cpu; /* or -1 */
	const char *subject, *trigger; /* as in struct explanation */
	uint64_t key; /* Of the delays with one key, only the longest is kept. 0 is no key. */
};

static inline uint64_t delay_end(const struct delay *delay)
{
	return delay->legs[delay->leg_count - 1].end;
}

struct ranked {
	struct delay delay;
	bool is_explained;
	struct explanation explanation;
};

struct ranking {
	struct past *past;
	size_t most;
	bool wants_steps;
	struct ranked *entries; /* in no order */
	size_t count;
	size_t unexplained;
	uint64_t shortest_ns; /* of those in a full ranking; otherwise 0 */
};

/* Returns whether a delay of @ns could be among the longest. */
static inline bool ranking_wants(const struct ranking *ranking, uint64_t ns)
{
	return ns > ranking->shortest_ns;
}

void ranking_offer(struct ranking *ranking, const struct delay *delay);

/* Explains the delays that the past has all the facts for, now that it has reached @time. */
void ranking_catch_up(struct ranking *ranking, uint64_t time);

/* Empties the ranking. Returns its explanations in the order of their offers, for the caller to free. */
struct explanation *ranking_finish(struct ranking *ranking, size_t *count);

/* Adds the pieces of @delay to @explanation. It describes the delay too, if it is the first. */
void explain_delay(struct explanation *explanation, struct past *past, const struct delay *delay);

#endif
