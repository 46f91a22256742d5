// SPDX-License-Identifier: MIT
/* Replays the trace, and picks the threads' own delays. The search_*.c find the other kinds. */
#include <stdlib.h>

#include "explain/search.h"
#include "model/tasks.h"

bool search_wants_thread(const struct search *search, const struct past_thread *thread)
{
	const char *pattern = search->question.thread;

	if (search->tid)
		return thread && (thread->thread->tid == search->tid ||
				  (pattern && thread->thread->pid == search->tid));
	if (!pattern || !thread)
		return !pattern;
	return task_name_matches(pattern, thread->thread->name);
}

void search_offer(struct search *search, const struct delay *delay)
{
	const uint64_t at = search->question.at;

	if (delay->start > search->before || delay_end(delay) <= delay->start)
		return;
	if (at && (delay->start > at + AT_MARGIN_NS || delay_end(delay) + AT_MARGIN_NS < at))
		return;
	if (delay->trigger) {
		if (search->triggered.count < search->triggered.most)
			ranking_offer(&search->triggered, delay);
	} else if (search->question.sums) {
		search->unsummed = make_room(search->unsummed, search->unsummed_count,
					     sizeof(*delay));
		search->unsummed[search->unsummed_count++] = *delay;
	} else {
		ranking_offer(&search->longest, delay);
	}
}

static void offer_wait(struct search *search, struct past_thread *thread, enum delay_kind kind,
		       uint64_t start, uint64_t end, uint16_t cpu)
{
	struct delay delay;

	if (start >= end || !ranking_wants(&search->longest, end - start) ||
	    search->question.slice || !search_wants_thread(search, thread))
		return;
	delay = (struct delay){ .kind = kind,
				.start = start,
				.legs = { { thread, end } },
				.leg_count = 1,
				.cpu = cpu };
	/* One thread's many delays would hide every other thread's worst. */
	if (!search->question.thread && !search->tid)
		delay.key = (uintptr_t)thread;
	search_offer(search, &delay);
}

/* Most threads sleep until there is work. Only the user can say that this one should not. */
static void take_wait(void *context, struct past_thread *thread, uint64_t time, uint16_t cpu)
{
	struct search *search = context;

	if (thread->sleep_kind == DELAY_BLOCKED ||
	    (thread->sleep_kind == DELAY_WAITING && search->question.thread))
		offer_wait(search, thread, thread->sleep_kind, thread->sleep_start, time, cpu);
	else
		offer_wait(search, thread, thread->wait_kind, thread->wait_start, time, cpu);
}

static void offer_unfinished(struct search *search, struct past_thread *thread, uint64_t end)
{
	const struct span *last = history_last(&thread->history);

	if (last->kind == SPAN_UNINTERRUPTIBLE && last->start + MIN_UNFINISHED_NS <= end)
		offer_wait(search, thread, DELAY_BLOCKED, last->start, end, last->cpu);
	else if (thread->wait_kind && thread->wait_start + MIN_UNFINISHED_NS <= end)
		take_wait(search, thread, end, last->cpu);
}

static void add_to_sums(struct search *search)
{
	for (size_t i = 0; i < search->unsummed_count; i++) {
		const struct delay *delay = &search->unsummed[i];
		struct explanation *sum = map_get(
			&search->sums, MAX((uintptr_t)delay->legs[0].thread, 1), sizeof(*sum));

		explain_delay(sum, search->past, delay);
		if (sum->count && sum->subject != delay->subject)
			sum->subject = search->question.slice;
		sum->count++;
		sum->cpu = -1;
	}
	free(search->unsummed);
	search->unsummed = NULL;
	search->unsummed_count = 0;
}

static void take_state(void *context, struct thread *thread, uint64_t duration)
{
	const struct search *search = context;

	past_take_state(search->past, thread);
}

static void take_begin(void *context, const struct item *item, const struct track_event *te,
		       enum slice_kind kind)
{
	const struct search *search = context;

	past_take_begin(search->past, item, te, kind);
}

static void take_slice(void *context, const struct slice *slice)
{
	struct search *search = context;

	past_take_slice(search->past, slice);
	if (slice->kind == SLICE_TRIGGER)
		search_take_trigger(search, slice);
	else if (slice->kind == SLICE_BLOCK_REQUEST)
		search_take_request(search);
	else if (slice->kind == SLICE_MARKER || slice->kind == SLICE_SYSCALL)
		search_take_slice(search, slice);
}

static void take_item(void *context, const struct item *item, struct thread *owner)
{
	struct search *search = context;

	if (unlikely(search->unsummed_count) && item->time > delay_end(search->unsummed))
		add_to_sums(search);
	past_take_item(search->past, item, owner);
	/* Only these end a thread's wait, and a trace of the scheduler has plenty of them. */
	if (item->kind != ITEM_SWITCH)
		return;
	if (search->longest.unexplained)
		ranking_catch_up(&search->longest, item->time);
	if (search->triggered.unexplained)
		ranking_catch_up(&search->triggered, item->time);
}

static int compare_lengths(const void *first, const void *second)
{
	const struct explanation *a = first, *b = second;

	if (a->total_ns != b->total_ns)
		return compare_u64(b->total_ns, a->total_ns);
	if (a->start != b->start)
		return compare_u64(a->start, b->start);
	return compare_u64(a->thread.tid, b->thread.tid);
}

static void keep_first(struct answer *answer, size_t count)
{
	while (answer->count > count)
		explanation_destroy(&answer->explanations[--answer->count]);
}

static void take_sums(struct answer *answer, struct search *search)
{
	add_to_sums(search);
	answer->explanations = xreallocarray(answer->explanations, 0, search->sums.count + 1,
					     sizeof(*answer->explanations));
	map_for_each(&search->sums, entry)
		answer->explanations[answer->count++] = *(struct explanation *)entry->pointer;
}

static void finish(struct answer *answer, struct search *search)
{
	answer->explanations = ranking_finish(&search->longest, &answer->count);
	if (search->question.sums)
		take_sums(answer, search);
	qsort(answer->explanations, answer->count, sizeof(*answer->explanations), compare_lengths);
	keep_first(answer, search->triggered.count ? 0 : search->question.top);
	if (search->triggered.count) {
		free(answer->explanations);
		answer->explanations = ranking_finish(&search->triggered, &answer->count);
	}
	for (size_t i = 0; i < answer->count; i++)
		explanation_sort(&answer->explanations[i]);
	answer->trigger = search->first_trigger;
}

/* @search must have its question, and may have its ->tid and ->before. */
static void run_search(struct answer *answer, struct timeline *timeline, struct search *search)
{
	const struct observer observer = { .state = take_state,
					   .begin = take_begin,
					   .slice = take_slice,
					   .taken = take_item,
					   .context = search };

	*answer = (struct answer){ 0 };
	past_init(&answer->past, timeline);
	answer->past.on_wait = take_wait;
	answer->past.context = search;
	search->past = &answer->past;
	search->longest = (struct ranking){ .past = search->past,
					    .most = search->question.top,
					    .wants_steps = search->question.wants_steps };
	search->triggered = search->longest;
	map_init(&search->sums);
	map_init(&search->flows);

	timeline_run(timeline, &observer);
	for (size_t i = 0; i < timeline->thread_count; i++) {
		struct past_thread *thread = past_of(timeline->threads[i]);

		answer->has_thread |= search_wants_thread(search, thread);
		offer_unfinished(search, thread, timeline_metadata(timeline)->end);
	}
	finish(answer, search);

	map_destroy_and_free(&search->sums);
	map_destroy_and_free(&search->flows);
}

static void search_again(struct answer *answer, struct timeline *timeline, struct search *search)
{
	answer_destroy(answer);
	timeline_rewind(timeline);
	run_search(answer, timeline, search);
}

static uint32_t number_in(const char *text)
{
	if (!text || !*text || text[strspn(text, "0123456789")])
		return 0;
	return (uint32_t)MIN(strtoull(text, NULL, 10), UINT32_MAX);
}

void explain(struct answer *answer, struct timeline *timeline, const struct question *question)
{
	const struct search fresh = { .question = *question,
				      .tid = number_in(question->thread),
				      .before = UINT64_MAX };
	struct search first = fresh, next = fresh;

	run_search(answer, timeline, &first);
	if (!first.marker_tid || (answer->count && answer->explanations->trigger))
		return;

	/* A program that marks an underrun wants to know why that very thread was late. */
	next.tid = first.marker_tid;
	next.before = first.marker_time;
	search_again(answer, timeline, &next);
	if (answer->count)
		return;
	next = fresh;
	search_again(answer, timeline, &next);
}

void answer_destroy(struct answer *answer)
{
	keep_first(answer, 0);
	free(answer->explanations);
	free(answer->trigger);
	past_destroy(&answer->past);
}
