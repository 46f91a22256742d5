// SPDX-License-Identifier: MIT
#include "ring/merge.h"

#include <stdlib.h>

void merge_init(struct merge *merge, uint32_t cpu_limit, uint64_t start_time)
{
	*merge = (struct merge){
		.heap = xcalloc(cpu_limit, sizeof(struct decoder *)),
		.is_in_heap = xcalloc(cpu_limit, sizeof(bool)),
		.time = start_time,
	};
}

void merge_destroy(struct merge *merge)
{
	free(merge->heap);
	free(merge->is_in_heap);
}

static bool is_older(const struct decoder *a, const struct decoder *b)
{
	return a->event.time < b->event.time;
}

void merge_begin(struct merge *merge, uint64_t horizon)
{
	merge->horizon = horizon;
}

void merge_offer(struct merge *merge, struct decoder *decoder)
{
	size_t at;

	if (merge->is_in_heap[decoder->event.cpu] || !decoder_next(decoder))
		return;
	merge->is_in_heap[decoder->event.cpu] = true;
	for (at = merge->count++; at && is_older(decoder, merge->heap[(at - 1) / 2]);
	     at = (at - 1) / 2)
		merge->heap[at] = merge->heap[(at - 1) / 2];
	merge->heap[at] = decoder;
}

/* Puts @moving in the top's place, and then where it belongs. */
static ALWAYS_INLINE void sink(struct merge *merge, struct decoder *moving)
{
	struct decoder **heap = merge->heap;
	size_t at = 0, child;

	while ((child = 2 * at + 1) < merge->count) {
		if (child + 1 < merge->count && is_older(heap[child + 1], heap[child]))
			child++;
		if (!is_older(heap[child], moving))
			break;
		heap[at] = heap[child];
		at = child;
	}
	heap[at] = moving;
}

static void replace_top(struct merge *merge)
{
	struct decoder *moving = merge->heap[0];

	if (!decoder_next(moving)) {
		merge->is_in_heap[moving->event.cpu] = false;
		moving = merge->heap[--merge->count];
	}
	sink(merge, moving);
	merge->top_is_spent = false;
}

/* The latest time at which an event of the top CPU's is sure to be the next. */
static uint64_t end_of_lead(const struct merge *merge)
{
	uint64_t last = merge->horizon - 1;

	for (size_t child = 1; child <= 2 && child < merge->count; child++)
		last = MIN(last, merge->heap[child]->event.time);
	return last;
}

/* On its own, the loop has the registers to itself. */
static NOINLINE struct event *run_ahead(struct decoder *top, struct event *next,
					const struct event *end, uint64_t last)
{
	return decoder_run(top, next, end, last);
}

size_t merge_take(struct merge *merge, struct event *events, size_t room)
{
	struct event *next = events, *const end = events + room;

	if (merge->top_is_spent)
		replace_top(merge);
	while (merge->count && merge->heap[0]->event.time < merge->horizon) {
		struct decoder *top = merge->heap[0];
		const bool is_state = top->event.type == RS_CPU_STATE;
		bool ends_batch;

		if (is_state && next != events)
			break;
		/*
		 * A straggler's probe was still running when the last round began. The time
		 * released since lies within that probe too, so it is as true as its own.
		 * Perfetto orders by time alone, so no two events get the same.
		 */
		*next = top->event;
		next->time = MAX(next->time, merge->time + 1);
		ends_batch = next++->time != top->time || is_state || decoder_skims(top);
		if (!ends_batch)
			next = run_ahead(top, next, end, end_of_lead(merge));
		merge->time = next[-1].time;

		/* Any slower step might give back the memory of these events. */
		merge->top_is_spent = ends_batch || next == end || !decoder_next_quickly(top);
		if (merge->top_is_spent)
			break;
		sink(merge, top);
	}
	return (size_t)(next - events);
}
