/* SPDX-License-Identifier: MIT */
/*
 * Follows a delay back through the past: from a thread to its waker, and on to what that one
 * waited for. Each function adds pieces to an explanation, which cover the given time exactly.
 */
#ifndef EXPLAIN_CHAIN_H
#define EXPLAIN_CHAIN_H

#include "explain/explanation.h"

#define MAX_CHAIN_DEPTH 1000

/* Explains what @thread did from @from to @to. */
void chain_explain_thread(struct explanation *explanation, struct past *past,
			  struct past_thread *thread, uint64_t from, uint64_t to);

/* Explains what @cpu did from @from to @to. */
void chain_explain_cpu(struct explanation *explanation, struct past *past, uint16_t cpu,
		       uint64_t from, uint64_t to);

/* The rest is for chain.c and chain_cpu.c. */

struct walk {
	struct explanation *explanation;
	struct past *past;
	const struct link *link; /* the thread that is being explained, or NULL */
	int best_prio; /* among the threads that wait for that one */
	bool is_network; /* It waits for a packet. */
	const char *work; /* It waits for this function to be queued; or NULL. */
};

/* Adds @piece, for the thread that is being explained. */
void walk_add(const struct walk *walk, struct piece piece);

/* Each of these explains a time by what @cpu did. The thread was running there; */
void walk_running(const struct walk *walk, uint16_t cpu, uint64_t from, uint64_t to);
/* or it was runnable there; */
void walk_runnable(const struct walk *walk, uint16_t cpu, uint64_t from, uint64_t to);
/* or it waited for the interrupt of a @timer that was due; */
void walk_late_timer(const struct walk *walk, const struct context *timer, uint64_t from,
		     uint64_t to);
/* or it waited for an interrupt or a softirq that had begun, or was pending, there. */
void walk_interrupt(const struct walk *walk, uint16_t cpu, uint64_t from, uint64_t to);

#endif
