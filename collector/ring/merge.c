// SPDX-License-Identifier: MIT
/* Keeps the decoders in a tree of losers, and lets the top one run until another's event is due. */
#include "ring/merge.h"

#include <stdlib.h>

/* A CPU that has had this many events in a row will probably have many more. */
#define LONG_STREAK 2

void merge_init(struct merge *merge, uint32_t cpu_limit, uint64_t start_time)
{
	*merge = (struct merge){
		.losers = xcalloc(2 * (size_t)cpu_limit, sizeof(struct merge_entry *)),
		.entries = xcalloc(cpu_limit, sizeof(*merge->entries)),
		.cpu_limit = cpu_limit,
		.time = start_time,
	};
	merge->top = merge->entries;
	for (uint32_t cpu = 0; cpu < cpu_limit; cpu++)
		merge->entries[cpu].time = UINT64_MAX;
}

void merge_destroy(struct merge *merge)
{
	free((void *)merge->losers);
	free(merge->entries);
}

void merge_begin(struct merge *merge, uint64_t horizon)
{
	merge->horizon = horizon;
}

void merge_offer(struct merge *merge, struct decoder *decoder)
{
	struct merge_entry *entry = &merge->entries[decoder->event.cpu];

	if (entry->time != UINT64_MAX || !decoder_next(decoder))
		return;
	entry->time = decoder->event.time;
	entry->decoder = decoder;
	merge->has_newcomers = true;
}

/* Plays a whole tournament among the CPUs that have events. The others then cost nothing. */
static void play_all(struct merge *merge)
{
	struct merge_entry **const nodes = merge->losers;
	size_t count = 0, leaf;

	merge->has_newcomers = false;
	merge->streak = 0;
	for (uint32_t cpu = 0; cpu < merge->cpu_limit; cpu++)
		if (merge->entries[cpu].time != UINT64_MAX)
			count++;
	if (!count)
		return;
	/* The players follow the matches in the array, as the leaves of the tree. */
	leaf = count;
	for (uint32_t cpu = 0; cpu < merge->cpu_limit; cpu++) {
		if (merge->entries[cpu].time == UINT64_MAX)
			continue;
		merge->entries[cpu].first_match = leaf / 2;
		nodes[leaf++] = &merge->entries[cpu];
	}
	/* Each match first gets its winner, from the bottom up, and then its loser in place of that. */
	for (size_t match = count - 1; match; match--) {
		struct merge_entry *const *players = &nodes[2 * match];

		nodes[match] = players[1]->time < players[0]->time ? players[1] : players[0];
	}
	merge->top = nodes[1];
	for (size_t match = 1; match < count; match++) {
		struct merge_entry *const *players = &nodes[2 * match];

		nodes[match] = nodes[match] == players[0] ? players[1] : players[0];
	}
}

/* Replays the matches of the last winner, @entry, whose time is now @time. Returns the new one. */
static ALWAYS_INLINE struct merge_entry *replay_matches(struct merge_entry **losers,
							struct merge_entry *entry, uint64_t time)
{
	entry->time = time;
	for (size_t match = entry->first_match; match; match /= 2) {
		struct merge_entry *other = losers[match];

		if (other->time < time) {
			losers[match] = entry;
			entry = other;
			time = other->time;
		}
	}
	return entry;
}

/* Moves the top decoder to its next event, if it has one. */
static void replace_top(struct merge *merge)
{
	struct merge_entry *const top = merge->top;
	const uint64_t time = decoder_next(top->decoder) ? top->decoder->event.time : UINT64_MAX;

	merge->top_is_spent = false;
	merge->top = replay_matches(merge->losers, top, time);
	if (merge->top != top)
		merge->streak = 0;
}

/*
 * Adds the @top CPU's events for as long as each is sure to be the next. This is not inlined, so
 * that its loop has all the registers to itself.
 */
static HOT NOINLINE struct event *run_ahead(const struct merge *merge,
					    const struct merge_entry *top, struct event *next,
					    const struct event *end)
{
	uint64_t last = merge->horizon - 1;

	/* The runner-up is one of those that have lost to the winner. */
	for (size_t match = top->first_match; match; match /= 2)
		last = MIN(last, merge->losers[match]->time);
	return decoder_run(top->decoder, next, end, last);
}

HOT size_t merge_take(struct merge *merge, struct event *events, size_t room)
{
	struct merge_entry **const losers = merge->losers;
	struct event *next = events, *end = events + room;
	uint64_t time = merge->time;
	struct merge_entry *top;

	if (merge->top_is_spent)
		replace_top(merge);
	if (merge->has_newcomers)
		play_all(merge);
	top = merge->top;
	if (top->time == UINT64_MAX)
		return 0;
	if (decoder_skims(top->decoder))
		end = events + 1; /* it must be asked to skim before each event */
	while (top->time < merge->horizon) {
		struct decoder *decoder = top->decoder;
		const struct merge_entry *last_top = top;

		if (unlikely(decoder->event.type == RS_CPU_STATE || top->time <= time)) {
			if (decoder->event.type == RS_CPU_STATE && next != events)
				break;
			/*
			 * An event can be older than the last one released, if its probe was still
			 * running when the last round began. It is then dated just after that one,
			 * which is a time within the same probe and so just as true. Perfetto orders
			 * by time alone, so no two events may have the same.
			 */
			time = MAX(top->time, time + 1);
			*next = decoder->event;
			next++->time = time;
			merge->top_is_spent = true;
			break;
		}
		*next++ = decoder->event;
		if (unlikely(merge->streak >= LONG_STREAK))
			next = run_ahead(merge, top, next, end);
		time = next[-1].time;
		/* decoder_next() could give back the memory of this batch, so it must wait. */
		if (unlikely(next == end || !decoder_next_in_block(decoder))) {
			merge->top_is_spent = true;
			break;
		}
		top = replay_matches(losers, top, decoder->event.time);
		if (top == last_top)
			merge->streak++;
		else
			merge->streak = 0;
	}
	merge->top = top;
	merge->time = time;
	return (size_t)(next - events);
}
