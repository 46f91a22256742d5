// SPDX-License-Identifier: MIT
/* Turns the triggers of a snapshot into delays. */
#include "explain/search.h"
#include "model/trigger_kinds.h"

#define NAME_PREFIX "trigger "

static enum delay_kind delay_kind_of(enum trigger_kind kind)
{
	switch (kind) {
	case TRIGGER_WAKEUP:
	case TRIGGER_TIMER:
		return DELAY_LATE;
	case TRIGGER_RUNNABLE:
		return DELAY_PREEMPTED;
	case TRIGGER_BLOCKED:
		return DELAY_BLOCKED;
	case TRIGGER_IRQ:
	case TRIGGER_SOFTIRQ:
		return DELAY_HANDLER;
	case TRIGGER_BLOCK:
		return DELAY_REQUEST;
	default:
		return DELAY_SLICE;
	}
}

/* Gives @delay the disk and the thread of the last request to end, if that is the one it is about. */
static void name_request(const struct past *past, struct delay *delay)
{
	if (delay->kind != DELAY_REQUEST || delay->subject ||
	    delay->start != past->completion.issued)
		return;
	delay->subject = past->completion.disk;
	delay->legs[0].thread = past->completion.submitter;
}

void search_take_request(struct search *search)
{
	for (size_t i = 0; i < search->triggered.count; i++)
		name_request(search->past, &search->triggered.entries[i].delay);
}

/* A trigger and the end of its slice have one time. So the slice has just ended, or is still open. */
static const char *name_of_slice(struct search *search, uint64_t start, enum trigger_kind kind)
{
	struct past *past = search->past;
	struct track_event te;

	if (search->last_slice_start == start)
		return past_name(past, text_of(search->last_slice_name));
	map_for_each(&past->timeline->reader.unpacker.tracks, entry) {
		const struct track *track = entry->pointer;

		for (size_t i = 0; i < open_slice_count(track); i++) {
			const struct open_slice *open = &track->open[i];

			if (open->start != start ||
			    (open->kind != SLICE_MARKER && open->kind != SLICE_SYSCALL))
				continue;
			open_slice_track_event(open, &te);
			return past_name(past, te.name.text);
		}
	}
	return kind == TRIGGER_SYSCALL ? "A system call" : "A slice";
}

static bool asks_for_triggers(const struct question *question)
{
	return !question->slice && !question->sums && (question->at || !question->thread);
}

void search_take_trigger(struct search *search, const struct slice *slice)
{
	const uint64_t latency = (uint64_t)slice_number(slice, STR_LATENCY_NS);
	const uint64_t cpu = (uint64_t)slice_number(slice, STR_CPU);
	const uint32_t tid = (uint32_t)slice_number(slice, STR_TID);
	struct delay delay = { .start = slice->start - MIN(latency, slice->start), .leg_count = 1 };
	struct past *past = search->past;
	struct text text = slice->te.name.text;
	enum trigger_kind kind;

	if (!text_starts_with(text, NAME_PREFIX) || !asks_for_triggers(&search->question) ||
	    cpu >= past->timeline->cpu_limit)
		return;
	text_skip(&text, strlen(NAME_PREFIX));
	delay.trigger = past_name(past, text);
	kind = trigger_kind_take(&text);
	if (!search->first_trigger) {
		search->first_trigger = xasprintf("%s", delay.trigger);
		if (kind == TRIGGER_MARKER && !search->question.at) {
			search->marker_tid = tid;
			search->marker_time = slice->start;
		}
	}

	delay.kind = delay_kind_of(kind);
	delay.legs[0].end = slice->start;
	delay.cpu = delay.kind == DELAY_REQUEST ? -1 : (int)cpu;
	if (tid)
		delay.legs[0].thread = past_of(timeline_thread(past->timeline, tid));
	if (delay.kind == DELAY_HANDLER)
		delay.subject = kind == TRIGGER_IRQ ? "An interrupt" : "A softirq";
	else if (delay.kind == DELAY_SLICE && latency)
		delay.subject = name_of_slice(search, delay.start, kind);
	else if (!tid && delay.kind != DELAY_REQUEST)
		return;
	name_request(past, &delay);
	if (search_wants_thread(search, delay.legs[0].thread))
		search_offer(search, &delay);
}
