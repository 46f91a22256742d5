// SPDX-License-Identifier: MIT
/* Keeps the decoders in a heap, and lets the top one run until another CPU's event is due. */
#include "ring/merge.h"

#include <stdlib.h>

/* A CPU that has had this many events in a row will probably have many more. */
#define LONG_STREAK 2

void merge_init(struct merge *merge, uint32_t cpu_limit, uint64_t start_time)
{
	/* Every entry in use has two children, so sift_down() needs no test of an index. */
	const size_t size = 2 * (size_t)cpu_limit + 1;

	*merge = (struct merge){
		.heap = xcalloc(size, sizeof(*merge->heap)),
		.is_in_heap = xcalloc(cpu_limit, sizeof(bool)),
		.time = start_time,
	};
	for (size_t i = 0; i < size; i++)
		merge->heap[i].time = UINT64_MAX;
}

void merge_destroy(struct merge *merge)
{
	free(merge->heap);
	free(merge->is_in_heap);
}

void merge_begin(struct merge *merge, uint64_t horizon)
{
	merge->horizon = horizon;
}

void merge_offer(struct merge *merge, struct decoder *decoder)
{
	struct merge_entry *heap = merge->heap;
	size_t at;

	if (merge->is_in_heap[decoder->event.cpu] || !decoder_next(decoder))
		return;
	merge->is_in_heap[decoder->event.cpu] = true;
	for (at = merge->count++; at && decoder->event.time < heap[(at - 1) / 2].time;
	     at = (at - 1) / 2)
		heap[at] = heap[(at - 1) / 2];
	heap[at] = (struct merge_entry){ decoder->event.time, decoder };
}

/* Puts @decoder in the top's place, and moves it down. Returns whether it stayed on top. */
static ALWAYS_INLINE bool sift_down(struct merge_entry *heap, struct decoder *decoder)
{
	const uint64_t time = decoder->event.time;
	struct merge_entry *hole = heap;

	for (;;) {
		struct merge_entry *child = hole + (hole - heap) + 1;

		if (child[1].time < child[0].time)
			child++;
		if (child->time >= time)
			break;
		*hole = *child;
		hole = child;
	}
	*hole = (struct merge_entry){ time, decoder };
	return hole == heap;
}

/* Moves the top decoder to its next event, or takes it off the heap if it has none. */
static void replace_top(struct merge *merge)
{
	struct decoder *moving = merge->heap[0].decoder;

	merge->top_is_spent = false;
	if (!decoder_next(moving)) {
		merge->is_in_heap[moving->event.cpu] = false;
		moving = merge->heap[--merge->count].decoder;
		merge->heap[merge->count].time = UINT64_MAX;
	}
	if (merge->count && !sift_down(merge->heap, moving))
		merge->streak = 0;
}

/*
 * Adds the top CPU's events for as long as each is sure to be the next. This is not inlined, so
 * that its loop has all the registers to itself.
 */
static NOINLINE struct event *run_ahead(const struct merge *merge, struct event *next,
					const struct event *end)
{
	const struct merge_entry *heap = merge->heap;
	const uint64_t rival = MIN(heap[1].time, heap[2].time);

	return decoder_run(heap[0].decoder, next, end, MIN(rival, merge->horizon - 1));
}

size_t merge_take(struct merge *merge, struct event *events, size_t room)
{
	struct merge_entry *const heap = merge->heap;
	struct event *next = events, *end = events + room;
	uint64_t time = merge->time;

	if (merge->top_is_spent)
		replace_top(merge);
	if (merge->count && decoder_skims(heap[0].decoder))
		end = events + 1; /* it must be asked to skim before each event */
	while (heap[0].time < merge->horizon) {
		struct decoder *top = heap[0].decoder;

		if (unlikely(top->event.type == RS_CPU_STATE || heap[0].time <= time)) {
			if (top->event.type == RS_CPU_STATE && next != events)
				break;
			/*
			 * An event can be older than the last one released, if its probe was still
			 * running when the last round began. It is then dated just after that one,
			 * which is a time within the same probe and so just as true. Perfetto orders
			 * by time alone, so no two events may have the same.
			 */
			time = MAX(heap[0].time, time + 1);
			*next = top->event;
			next++->time = time;
			merge->top_is_spent = true;
			break;
		}
		*next++ = top->event;
		if (unlikely(merge->streak >= LONG_STREAK))
			next = run_ahead(merge, next, end);
		time = next[-1].time;
		/* decoder_next() could give back the memory of this batch, so it must wait. */
		if (unlikely(next == end || !decoder_next_in_block(top))) {
			merge->top_is_spent = true;
			break;
		}
		if (sift_down(heap, top))
			merge->streak++;
		else
			merge->streak = 0;
	}
	merge->time = time;
	return (size_t)(next - events);
}
