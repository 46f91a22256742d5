/* SPDX-License-Identifier: MIT */
/*
 * The slices on a thread's own track. System calls, faults, lock waits, reclaim
 * and work items share it, and Perfetto ends whichever is on top: so we keep
 * the same stack, and end as cut whatever lies above the one that we mean.
 */
#ifndef WRITER_THREADS_H
#define WRITER_THREADS_H

#include "model/syscalls.h"
#include "perfetto/tracks.h"

#define MAX_OPEN_SLICES 32

struct cpu;
struct writer;

struct slice_stack {
	uint64_t track;
	uint32_t depth;
	struct open_slice {
		enum rs_type began_by;
		uint64_t key; /* tells apart those of one kind */
	} slices[MAX_OPEN_SLICES];
};

struct held_text {
	size_t size;
	char text[RS_MAX_PATH];
};

/* What a thread is in the middle of. It has none until it needs it. */
struct activity {
	struct slice_stack stack;

	/* syscall.c */
	uint16_t call;
	uint8_t unread;
	struct held_text folders[RS_OPERANDS];
	struct held_text late_names[RS_OPERANDS];

	/* fault.c */
	uint64_t fault_time; /* 0 if there is none */
	struct rs_fault fault;
	struct held_text mapped;

	/* marker.c */
	uint64_t marker_track;
	uint32_t marker_depth;

	/* stacks.c */
	struct raw_stack *stacks[RS_STACK_KINDS];

	/* imported.c */
	struct named_slices *imported;

	/* waits.c */
	uint64_t wait_track;
	uint64_t blocked_at; /* 0 unless it is waiting */
};

/* Returns NULL for the idle task, and for one that nothing has described. */
struct activity *activity_of(struct writer *writer, uint64_t time, struct task *task);

/* What an interrupt does is not the thread's doing, and goes on a track of the CPU's. */
struct slice_stack *slice_stack_in_use(struct writer *writer, struct cpu *cpu,
				       const struct event *event, bool is_in_interrupt);

void hold_text(struct held_text *held, struct text text);

static inline struct text held_text(const struct held_text *held)
{
	return (struct text){ held->text, held->size };
}

/* Returns the slice's place, or -1. */
int slice_stack_find(const struct slice_stack *stack, enum rs_type began_by, uint64_t key);

/* Returns false if its end might go unseen, or if there is no room. */
bool slice_stack_push(struct writer *writer, struct slice_stack *stack, enum rs_type type,
		      uint64_t key);

/* While its end might go unseen, it is only an instant, marked as cut. */
struct te_builder slice_stack_begin(struct writer *writer, struct slice_stack *stack,
				    const struct event *event, uint64_t key, uint32_t name);
struct te_builder slice_stack_end(struct writer *writer, struct slice_stack *stack, uint64_t time,
				  int place);

/* Ends, as cut, the slice at this place and those above it. */
void slice_stack_cut(struct writer *writer, struct slice_stack *stack, uint64_t time, int place);
/* The same, from the lowest slice whose events are of this tier or a lower one. */
void slice_stack_cut_tier(struct writer *writer, struct slice_stack *stack, uint64_t time,
			  enum rs_tier tier);

/* These end what cannot be paired any more: after a loss, and after a thread's death. */
void threads_interrupt(struct writer *writer, uint64_t time, enum rs_tier tier);
void thread_end(struct writer *writer, uint64_t time, struct task *task);

#endif
