// SPDX-License-Identifier: MIT
#include "explain/ranking.h"

#include <stdlib.h>

#include "explain/chain.h"

static uint64_t length_of(const struct delay *delay)
{
	return delay_end(delay) - delay->start;
}

static void describe(struct explanation *explanation, struct past *past, const struct delay *delay)
{
	const struct past_thread *thread = delay->legs[delay->leg_count - 1].thread;
	const uint64_t end = delay_end(delay);

	explanation->kind = delay->kind;
	explanation->subject = delay->subject;
	explanation->trigger = delay->trigger;
	explanation->start = delay->start;
	explanation->cpu = delay->cpu;
	if (thread)
		explanation->thread = party_of(past, thread,
					       history_first(&thread->history, end - 1, end).span);
}

void explain_delay(struct explanation *explanation, struct past *past, const struct delay *delay)
{
	uint64_t from = delay->start;

	if (!explanation->total_ns)
		describe(explanation, past, delay);
	explanation->total_ns += length_of(delay);
	for (const struct leg *leg = delay->legs; leg < &delay->legs[delay->leg_count]; leg++) {
		struct piece whole = { .from = from, .to = leg->end, .reason = REASON_NO_THREAD };

		if (delay->kind == DELAY_REQUEST) {
			whole.reason = REASON_DISK;
			whole.who = delay->subject;
		}
		if (delay->kind == DELAY_HANDLER)
			chain_explain_cpu(explanation, past, (uint16_t)delay->cpu, from, leg->end);
		else if (leg->thread && delay->kind != DELAY_REQUEST)
			chain_explain_thread(explanation, past, leg->thread, from, leg->end);
		else
			explanation_add(explanation, past, &whole);
		from = leg->end;
	}
}

static void remove_entry(struct ranking *ranking, size_t index)
{
	struct ranked *entry = &ranking->entries[index];

	if (!entry->is_explained)
		ranking->unexplained--;
	explanation_destroy(&entry->explanation);
	ranking->count--;
	memmove(entry, entry + 1, (ranking->count - index) * sizeof(*entry));
}

static size_t find_shortest(const struct ranking *ranking)
{
	size_t shortest = 0;

	for (size_t i = 1; i < ranking->count; i++)
		if (length_of(&ranking->entries[i].delay) <=
		    length_of(&ranking->entries[shortest].delay))
			shortest = i;
	return shortest;
}

void ranking_offer(struct ranking *ranking, const struct delay *delay)
{
	if (delay_end(delay) <= delay->start || !ranking_wants(ranking, length_of(delay)))
		return;
	for (size_t i = 0; i < ranking->count && delay->key; i++) {
		if (ranking->entries[i].delay.key != delay->key)
			continue;
		if (length_of(&ranking->entries[i].delay) >= length_of(delay))
			return;
		remove_entry(ranking, i);
	}
	if (ranking->count == ranking->most)
		remove_entry(ranking, find_shortest(ranking));
	if (!ranking->entries)
		ranking->entries = xcalloc(ranking->most, sizeof(*ranking->entries));
	ranking->entries[ranking->count++] =
		(struct ranked){ .delay = *delay, .explanation.keeps_steps = ranking->wants_steps };
	ranking->unexplained++;
	if (ranking->count == ranking->most)
		ranking->shortest_ns = length_of(&ranking->entries[find_shortest(ranking)].delay);
}

/* A trigger can fire for a wait that is still going on, whose cause shows only at its end. */
static bool is_over(const struct delay *delay, uint64_t time)
{
	const struct leg *leg = &delay->legs[delay->leg_count - 1];
	const struct span *last;

	if (time <= leg->end || (delay->kind == DELAY_REQUEST && !delay->subject))
		return false;
	if (!leg->thread)
		return true;
	last = history_last(&leg->thread->history);
	return last->start >= leg->end || !(span_is_asleep(last) || span_waits_for_cpu(last));
}

static void explain_entry(struct ranking *ranking, struct ranked *entry)
{
	if (entry->delay.kind == DELAY_REQUEST && !entry->delay.subject)
		entry->delay.subject = "a disk";
	explain_delay(&entry->explanation, ranking->past, &entry->delay);
	entry->is_explained = true;
	ranking->unexplained--;
}

void ranking_catch_up(struct ranking *ranking, uint64_t time)
{
	for (size_t i = 0; i < ranking->count && ranking->unexplained; i++)
		if (!ranking->entries[i].is_explained && is_over(&ranking->entries[i].delay, time))
			explain_entry(ranking, &ranking->entries[i]);
}

struct explanation *ranking_finish(struct ranking *ranking, size_t *count)
{
	struct explanation *explanations = xcalloc(ranking->count, sizeof(*explanations));

	for (size_t i = 0; i < ranking->count; i++) {
		if (!ranking->entries[i].is_explained)
			explain_entry(ranking, &ranking->entries[i]);
		explanations[i] = ranking->entries[i].explanation;
	}
	*count = ranking->count;
	free(ranking->entries);
	ranking->entries = NULL;
	ranking->count = 0;
	return explanations;
}
