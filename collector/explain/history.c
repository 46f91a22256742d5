// SPDX-License-Identifier: MIT
#include "explain/history.h"

#include <stdlib.h>

#define FIRST_ROOM 4

struct context *context_new(const struct context *like)
{
	struct context *context = xcalloc(1, sizeof(*context));

	*context = *like;
	context->refcount = 1;
	context->depth = 0;
	if (context_get(like->requester))
		context->depth = like->requester->depth + 1;
	return context;
}

struct context *context_get(struct context *context)
{
	if (context)
		context->refcount++;
	return context;
}

void context_put(struct context *context)
{
	if (!context)
		return;
	context->refcount--;
	if (context->refcount)
		return;
	context_put(context->requester);
	free(context);
}

void history_add(struct history *history, const struct span *span)
{
	const uint64_t start = MAX(span->start, history_last(history)->start);

	if (history->count == history->room) {
		history->room = MAX(history->room + history->room / 2, FIRST_ROOM);
		history->spans = xreallocarray(history->spans, history->count, history->room,
					       sizeof(*span));
	}
	history->spans[history->count] = *span;
	history->spans[history->count++].start = start;
}

void history_forget(struct history *history, uint32_t count)
{
	const uint32_t kept = history->count - count;
	struct span *old = history->spans;

	for (uint32_t i = 0; i < count; i++)
		if (span_is_asleep(&old[i]))
			context_put(old[i].waker);
	*history = (struct history){ .count = kept, .room = kept };
	if (kept)
		history->spans = memcpy(xcalloc(kept, sizeof(*old)), &old[count],
					kept * sizeof(*old));
	free(old);
}

struct span *history_last(const struct history *history)
{
	static struct span none;

	if (likely(history->count))
		return &history->spans[history->count - 1];
	none = (struct span){ 0 };
	return &none;
}

/* Returns the overlap that starts at @from, in the span before the one at the index @next. */
static struct overlap overlap_at(const struct history *history, uint32_t next, uint64_t from,
				 uint64_t to)
{
	static const struct span unknown;
	struct overlap overlap = { .from = from, .span_end = UINT64_MAX };

	if (from >= to)
		return overlap;
	/* This skips the spans that have no length. */
	while (next < history->count && history->spans[next].start <= from)
		next++;
	if (next < history->count)
		overlap.span_end = history->spans[next].start;
	overlap.span = next ? &history->spans[next - 1] : &unknown;
	overlap.to = MIN(overlap.span_end, to);
	overlap.next = next;
	return overlap;
}

struct overlap history_first(const struct history *history, uint64_t from, uint64_t to)
{
	uint32_t low = 0, high = history->count;

	while (low < high) {
		const uint32_t middle = low + (high - low) / 2;

		if (history->spans[middle].start <= from)
			low = middle + 1;
		else
			high = middle;
	}
	return overlap_at(history, low, from, to);
}

struct overlap history_next(const struct history *history, const struct overlap *last, uint64_t to)
{
	return overlap_at(history, last->next, last->to, to);
}
