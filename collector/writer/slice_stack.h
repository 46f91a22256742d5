/* SPDX-License-Identifier: MIT */
/*
 * A service for groups: the slices on a thread's own track. System calls, lock waits, reclaim, work
 * items and probed calls share that track, and in Perfetto an end closes whichever slice is on top.
 * So we keep the same stack, and first cut the slices above the one that we mean to end. To cut a
 * slice is to end it with the annotation "cut", which says that its real end was not seen.
 *
 * The writer cuts a stack's slices at a gap and at the thread's end, so a group need not.
 */
#ifndef WRITER_SLICE_STACK_H
#define WRITER_SLICE_STACK_H

#include "writer/state.h"

#define MAX_OPEN_SLICES 32

struct slice_stack {
	uint64_t track;
	uint32_t depth;
	bool is_replaced; /* by an exec: cut every slice once that system call has ended */
	struct open_slice {
		enum rs_type began_by;
		uint64_t key; /* tells apart slices that began by the same type of event */
	} slices[MAX_OPEN_SLICES]; /* the outermost first */
};

/* Returns the thread's stack, or NULL if thread_track() gives it no track. The writer frees it. */
struct slice_stack *slice_stack_of_thread(struct writer *writer, uint64_t time, struct task *task);

/* Returns the thread's stack, or NULL if it has never had a slice. */
static inline struct slice_stack *slice_stack_peek(struct task *task)
{
	return writer_task_of(task)->slices;
}

/*
 * Returns the stack for a slice that @event begins or ends; never NULL. What an interrupt does is
 * not the doing of the thread that it interrupted, so that goes on a track of the CPU's.
 */
struct slice_stack *slice_stack_of_event(struct writer *writer, struct cpu *cpu,
					 const struct event *event, bool is_in_interrupt);

/* Returns the index of the innermost slice that matches, or -1. */
int slice_stack_find(const struct slice_stack *stack, enum rs_type began_by, uint64_t key);

/*
 * Begins a slice with the interned @name, and returns its TrackEvent for the caller to annotate and
 * close. If the slice's end might go unseen, or the stack is full, it is an instant marked as cut.
 */
struct te_builder slice_stack_begin(struct writer *writer, struct slice_stack *stack,
				    const struct event *event, uint64_t key, uint32_t name);

/* Ends the slice at @index, and returns the TrackEvent for the caller to annotate and close. */
struct te_builder slice_stack_end(struct writer *writer, struct slice_stack *stack, uint64_t time,
				  int index);

/* Adds a slice whose begin the caller writes. Returns false if it must be an instant instead. */
bool slice_stack_push(struct writer *writer, struct slice_stack *stack, enum rs_type type,
		      uint64_t key);

/* Cuts the slices above @index, and removes the one at @index, whose end the caller writes. */
void slice_stack_pop(struct writer *writer, struct slice_stack *stack, uint64_t time, int index);

/* Cuts the slice at @index and those above it. Does nothing if @index is -1. */
void slice_stack_cut(struct writer *writer, struct slice_stack *stack, uint64_t time, int index);

/* Cuts each slice that began by an event of @tier or a lower one, and those above it. */
void slice_stack_cut_tier(struct writer *writer, struct slice_stack *stack, uint64_t time,
			  enum rs_tier tier);

#endif
