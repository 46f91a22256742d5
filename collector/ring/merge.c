// SPDX-License-Identifier: MIT
/* Keeps the decoders in a heap, and lets the top one run until another CPU's event is due. */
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

/* Puts @moving in the top's place, and moves it down to where it belongs. */
static ALWAYS_INLINE void sift_down(struct merge *merge, struct decoder *moving)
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

/* Moves the top decoder to its next event, or takes it off the heap if it has none. */
static void replace_top(struct merge *merge)
{
	struct decoder *moving = merge->heap[0];

	if (!decoder_next(moving)) {
		merge->is_in_heap[moving->event.cpu] = false;
		moving = merge->heap[--merge->count];
	}
	sift_down(merge, moving);
	merge->top_is_spent = false;
}

/* Returns the latest time at which an event of the top CPU's is sure to be the next. */
static uint64_t top_leads_until(const struct merge *merge)
{
	uint64_t last = merge->horizon - 1;

	for (size_t child = 1; child <= 2 && child < merge->count; child++)
		last = MIN(last, merge->heap[child]->event.time);
	return last;
}

/* This is not inlined, so that the hot loop has all the registers to itself. */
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
		 * An event can be older than the last one released, if its probe was still
		 * running when the last round began. It is then dated just after that one, which
		 * is a time within the same probe and so just as true. Perfetto orders by time
		 * alone, so no two events may have the same.
		 */
		*next = top->event;
		next->time = MAX(next->time, merge->time + 1);
		ends_batch = next->time != top->time || is_state || decoder_skims(top);
		next++;
		if (!ends_batch)
			next = run_ahead(top, next, end, top_leads_until(merge));
		merge->time = next[-1].time;

		/* decoder_next() could give back the memory of this batch, so it must wait. */
		merge->top_is_spent = ends_batch || next == end || !decoder_next_in_block(top);
		if (merge->top_is_spent)
			break;
		sift_down(merge, top);
	}
	return (size_t)(next - events);
}
