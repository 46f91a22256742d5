// SPDX-License-Identifier: MIT
#include "edit/chain_tracks.h"

#include <stdlib.h>

#include "explain/wording.h"

#define NO_PARENT SIZE_MAX

struct chain_track {
	char *name;
	size_t parent; /* an index, or NO_PARENT */
	uint32_t tid; /* of the thread whose row it is */
	uint64_t uuid; /* 0 until it has been written */
};

struct chain_event {
	uint64_t time;
	size_t order; /* keeps the events of one time as they were added */
	size_t track; /* an index */
	char *name; /* NULL for the end of a slice */
	uint64_t flow; /* or 0 */
	bool ends_flow;
};

/* These two take over @name. */
static size_t add_track(struct chain_tracks *chains, char *name, size_t parent, uint32_t tid)
{
	chains->tracks = make_room(chains->tracks, chains->track_count, sizeof(*chains->tracks));
	chains->tracks[chains->track_count] = (struct chain_track){ name, parent, tid, 0 };
	return chains->track_count++;
}

static void add_event(struct chain_tracks *chains, struct chain_event event)
{
	event.order = chains->event_count;
	chains->events = make_room(chains->events, chains->event_count, sizeof(event));
	chains->events[chains->event_count++] = event;
}

/* Returns the row of @thread among the tracks from the index @first on, and adds it if need be. */
static size_t row_of(struct chain_tracks *chains, size_t group, size_t first,
		     const struct party *thread)
{
	for (size_t i = first; i < chains->track_count; i++)
		if (chains->tracks[i].tid == thread->tid)
			return i;
	if (!thread->name)
		return add_track(chains, xasprintf("No thread"), group, 0);
	return add_track(chains, xasprintf("%s %u", thread->name, thread->tid), group, thread->tid);
}

static char *name_of_step(const struct step *step)
{
	const char *cause = cause_names[reasons[step->reason].cause];

	if (step->reason == REASON_WAITING)
		cause = cause_names[CAUSE_RUNNING];
	if (!*step->who || step->who == step->thread.name)
		return xasprintf("%s", cause);
	return xasprintf("%s: %s", cause, step->who);
}

void chain_tracks_add(struct chain_tracks *chains, const struct explanation *explanation,
		      uint64_t origin)
{
	const char *name = explanation_name(explanation);
	const uint64_t start = MAX(explanation->start, origin);
	const size_t group = add_track(
		chains, xasprintf("Why: %s at %.3f s", name, (double)(start - origin) / NS_PER_S),
		NO_PARENT, 0);
	const size_t whole = add_track(chains, xasprintf("Delay"), group, 0);
	/* A marker's flow has an id of the program's choosing, which is unlikely to be this hash. */
	const uint64_t flow = (explanation->start + group) * HASH_MULTIPLIER | 1;
	size_t last_row = whole;

	add_event(chains,
		  (struct chain_event){ .time = start,
					.track = whole,
					.name = explanation_sentence(explanation, origin) });
	for (size_t i = 0; i < explanation->step_count; i++) {
		const struct step *step = &explanation->steps[i];
		const bool is_last = i + 1 == explanation->step_count;
		struct chain_event begin = { .time = MAX(step->from, start), .ends_flow = is_last };

		if (step->to <= start)
			continue;
		begin.track = row_of(chains, group, whole + 1, &step->thread);
		begin.name = name_of_step(step);
		/* An arrow leads from a thread's last step to the next thread's first. */
		if (begin.track != last_row || is_last || step[1].thread.tid != step->thread.tid)
			begin.flow = flow;
		last_row = begin.track;
		add_event(chains, begin);
		add_event(chains, (struct chain_event){ .time = step->to, .track = begin.track });
	}
	add_event(chains, (struct chain_event){
				  .time = MAX(explanation->start + explanation->total_ns, start),
				  .track = whole });
}

static int compare_events(const void *first, const void *second)
{
	const struct chain_event *a = first, *b = second;

	if (a->time != b->time)
		return compare_u64(a->time, b->time);
	return compare_u64(a->order, b->order);
}

static uint64_t uuid_of(struct copier *copier, struct chain_tracks *chains, size_t index,
			uint64_t time)
{
	struct chain_track *track;

	if (index == NO_PARENT)
		return 0;
	track = &chains->tracks[index];
	if (!track->uuid)
		track->uuid = tracks_add(&copier->tracks, time,
					 uuid_of(copier, chains, track->parent, time), "%s",
					 track->name);
	return track->uuid;
}

static void write_event(struct copier *copier, struct chain_tracks *chains,
			const struct chain_event *event)
{
	struct track_event te;

	if (event->name) {
		track_event_init(&te, TE_SLICE_BEGIN, text_of(event->name));
		te.category = STR_EXPLAIN;
	} else {
		track_event_init(&te, TE_SLICE_END, text_of(""));
	}
	te.flow = event->flow;
	te.has_flow = event->flow;
	te.ends_flow = event->flow && event->ends_flow;
	write_track_event(&copier->tracks, SEQUENCE_RECORDED, event->time,
			  uuid_of(copier, chains, event->track, event->time), &te);
}

void copy_with_chains(struct copier *copier, struct source *source, struct chain_tracks *chains)
{
	const struct item *item;
	size_t next = 0;

	if (chains->event_count)
		qsort(chains->events, chains->event_count, sizeof(*chains->events), compare_events);
	while ((item = reader_next(&source->timeline.reader))) {
		for (; next < chains->event_count && chains->events[next].time < item->time; next++)
			write_event(copier, chains, &chains->events[next]);
		copier_take(copier, source, item);
	}
	for (; next < chains->event_count; next++)
		write_event(copier, chains, &chains->events[next]);
}

void chain_tracks_destroy(struct chain_tracks *chains)
{
	for (size_t i = 0; i < chains->track_count; i++)
		free(chains->tracks[i].name);
	for (size_t i = 0; i < chains->event_count; i++)
		free(chains->events[i].name);
	free(chains->tracks);
	free(chains->events);
}
