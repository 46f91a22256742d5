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
static inline int slice_stack_find(const struct slice_stack *stack, enum rs_type began_by,
				   uint64_t key)
{
	for (int index = (int)stack->depth - 1; index >= 0; index--)
		if (stack->slices[index].began_by == began_by && stack->slices[index].key == key)
			return index;
	return -1;
}

/*
 * Begins a slice with the interned @name, and returns its TrackEvent for the caller to annotate and
 * close. If the slice's end might go unseen, or the stack is full, it is an instant marked as cut.
 */
struct te_builder slice_stack_begin(struct writer *writer, struct slice_stack *stack,
				    const struct event *event, uint64_t key, uint32_t name);

/* Ends the slice at @index, and returns the TrackEvent for the caller to annotate and close. */
struct te_builder slice_stack_end(struct writer *writer, struct slice_stack *stack, uint64_t time,
				  int index);

/* Cuts the slice at @index and those above it. Does nothing if @index is -1. */
void slice_stack_cut(struct writer *writer, struct slice_stack *stack, uint64_t time, int index);

/* Cuts each slice that began by an event of @tier or a lower one, and those above it. */
void slice_stack_cut_tier(struct writer *writer, struct slice_stack *stack, uint64_t time,
			  enum rs_tier tier);

/* Adds a slice whose begin the caller writes. Returns false if it must be an instant instead. */
static inline bool slice_stack_push(struct writer *writer, struct slice_stack *stack,
				    enum rs_type type, uint64_t key)
{
	if (!writer_can_pair(writer, rs_format(type).tier) || stack->depth == MAX_OPEN_SLICES)
		return false;
	stack->slices[stack->depth++] = (struct open_slice){ type, key };
	return true;
}

/* Cuts the slices above @index, and removes the one at @index, whose end the caller writes. */
static inline void slice_stack_pop(struct writer *writer, struct slice_stack *stack, uint64_t time,
				   int index)
{
	if (unlikely((int)stack->depth > index + 1))
		slice_stack_cut(writer, stack, time, index + 1);
	stack->depth--;
}

/* These two are for the commonest events, where a call costs more than the code. */
static ALWAYS_INLINE struct te_builder slice_stack_begin_inline(struct writer *writer,
								struct slice_stack *stack,
								uint64_t time, enum rs_type type,
								uint64_t key, uint32_t name)
{
	const bool is_slice = slice_stack_push(writer, stack, type, key);
	struct te_builder builder = te_open_inline(&writer->output, SEQUENCE_RECORDED, time,
						   stack->track,
						   is_slice ? TE_SLICE_BEGIN : TE_INSTANT, name);

	if (!is_slice)
		te_flag(&builder, STR_CUT);
	return builder;
}

static ALWAYS_INLINE struct te_builder slice_stack_end_inline(struct writer *writer,
							      struct slice_stack *stack,
							      uint64_t time, int index)
{
	slice_stack_pop(writer, stack, time, index);
	return te_open_inline(&writer->output, SEQUENCE_RECORDED, time, stack->track, TE_SLICE_END,
			      STR_NONE);
}

#endif
