// SPDX-License-Identifier: MIT
#include "capture/merge.h"

#include <stdlib.h>

void merge_init(struct merge *merge, uint32_t cpu_limit, uint64_t start_time)
{
	*merge = (struct merge){
		.heap = allocate(cpu_limit, sizeof(struct decoder *)),
		.is_in_heap = allocate(cpu_limit, sizeof(bool)),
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

static void replace_top(struct merge *merge)
{
	struct decoder **heap = merge->heap, *moving = heap[0];
	size_t at = 0, child;

	if (!decoder_next(moving)) {
		merge->is_in_heap[moving->event.cpu] = false;
		moving = heap[--merge->count];
	}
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

const struct event *merge_next(struct merge *merge)
{
	struct event *event;

	if (merge->top_is_spent)
		replace_top(merge);
	merge->top_is_spent = merge->count && merge->heap[0]->event.time < merge->horizon;
	if (!merge->top_is_spent)
		return NULL;

	/*
	 * A straggler's probe was still running when the last round began. The time
	 * released since lies within that probe too, so it is as true as its own.
	 * Perfetto orders by time alone, so no two events get the same.
	 */
	event = &merge->heap[0]->event;
	merge->time = event->time = MAX(event->time, merge->time + 1);
	return event;
}
