/* SPDX-License-Identifier: MIT */
/* A service for groups: a slice for each wait of a thread, from where it blocks to its waking. */
#ifndef WRITER_WAITS_H
#define WRITER_WAITS_H

#include "writer/common_tracks.h"

/* A thread's waits. It starts as zeros, and its owner frees ->stack. */
struct waits {
	uint64_t began; /* when the present one did, or 0 if the thread is in none */
	struct raw_stack *stack; /* where that one blocked; may be NULL */
	struct named_child track;
};

/* What ended a wait. */
struct wait_end {
	uint64_t time;
	struct cpu *cpu;
	uint32_t tid; /* of that CPU's current task, as Perfetto sees it */
	bool is_cut; /* the real end was not seen */
	const struct event *waking; /* may be NULL */
	const struct raw_stack *waker_stack; /* may be NULL */
};

/* Ends the wait that the task is in. It is shown if it is long enough and has a callstack. */
void waits_end(struct writer *writer, struct task *task, struct waits *waits,
	       const struct wait_end *end);

#endif
