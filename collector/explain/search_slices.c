// SPDX-License-Identifier: MIT
/* Turns system calls, markers' slices and the requests that flows make of those into delays. */
#include <fnmatch.h>
#include <stdlib.h>

#include "explain/search.h"

/* Nothing tells that a flow without a last slice is over. Past this many, all are forgotten. */
#define MAX_FLOWS 30000

struct flow {
	struct delay delay;
	uint64_t last_start; /* of the slice that terminates it, or 0 */
};

static bool is_asked_for(const struct search *search, const struct slice *slice)
{
	const char *pattern = search->question.slice, *name = search->last_slice_name;

	if (slice->kind == SLICE_SYSCALL && !fnmatch(pattern, name + strlen("sys_"), 0))
		return true;
	return !strcmp(pattern, name) || !fnmatch(pattern, name, 0);
}

/* An async slice names no thread. But the one that ends it is running, so it may be the only one. */
static struct past_thread *thread_of(const struct past *past, const struct slice *slice)
{
	struct past_thread *found = NULL;

	if (slice->thread)
		return slice->thread->tid ? past_of(slice->thread) : NULL;
	for (uint32_t cpu = 0; cpu < past->timeline->cpu_limit; cpu++) {
		struct past_thread *current = past->cpus[cpu].current;

		if (!current || !current->thread->tid ||
		    (slice->track->pid && current->thread->pid != slice->track->pid))
			continue;
		if (found)
			return NULL;
		found = current;
	}
	return found;
}

/* Slices end in order. One that encloses the earlier legs accounts only for the time around them. */
static void add_leg(struct delay *delay, const struct slice *slice, struct past_thread *thread)
{
	if (delay->leg_count && slice->start < delay->start && delay->leg_count < MAX_LEGS) {
		memmove(&delay->legs[1], &delay->legs[0], delay->leg_count * sizeof(*delay->legs));
		delay->legs[0] = (struct leg){ thread, delay->start };
		delay->leg_count++;
	}
	if (!delay->leg_count || slice->start < delay->start)
		delay->start = slice->start;
	if (delay->leg_count < MAX_LEGS)
		delay->leg_count++;
	delay->legs[delay->leg_count - 1] = (struct leg){ thread, slice->start + slice->duration };
}

static struct flow *flow_of(struct search *search, const struct slice *slice)
{
	struct flow *flow;

	if (search->flows.count == MAX_FLOWS) {
		map_destroy_and_free(&search->flows);
		map_init(&search->flows);
	}
	/* A map has no key 0. */
	flow = map_get(&search->flows, slice->te.flow ? slice->te.flow : UINT64_MAX, sizeof(*flow));
	/* A slice that begins after the terminating one reuses the id for a new request. */
	if (flow->last_start && slice->start > flow->last_start)
		*flow = (struct flow){ 0 };
	if (slice->te.ends_flow)
		flow->last_start = slice->start;
	/* The request grows with each of its slices, and then takes its own place in the ranking. */
	if (!flow->delay.key)
		flow->delay.key = ++search->flow_count;
	return flow;
}

void search_take_slice(struct search *search, const struct slice *slice)
{
	struct delay single = { 0 }, *delay = &single;
	struct past_thread *thread;

	if (slice->te.type != TE_SLICE_BEGIN)
		return;
	search->last_slice_start = slice->start;
	copy_text(search->last_slice_name, sizeof(search->last_slice_name),
		  slice->te.name.text.start, slice->te.name.text.size);
	if (!search->question.slice)
		return;

	thread = thread_of(search->past, slice);
	if (slice->te.has_flow && !search->question.sums)
		delay = &flow_of(search, slice)->delay;
	add_leg(delay, slice, thread);
	delay->kind = DELAY_SLICE;
	delay->cpu = thread ? thread->thread->cpu : -1;
	if (!delay->subject && is_asked_for(search, slice) && search_wants_thread(search, thread))
		delay->subject = past_name(search->past, text_of(search->last_slice_name));
	if (delay->subject)
		search_offer(search, delay);
}
