/* SPDX-License-Identifier: MIT */
/* One replay of a trace in search of delays. This is for the files of this folder. */
#ifndef EXPLAIN_SEARCH_H
#define EXPLAIN_SEARCH_H

#include "explain/explain.h"
#include "explain/ranking.h"

/* A typed time has three decimals, so it may be this far from what it was copied from. */
#define AT_MARGIN_NS (NS_PER_MS / 2)

struct search {
	struct question question;
	struct past *past;
	uint32_t tid; /* what ->question.thread names, if it is a number; or 0 */
	uint64_t before; /* No delay that begins after this is wanted. */

	struct ranking longest;
	struct ranking triggered;
	struct map sums; /* struct explanation, by the address of its struct past_thread */
	struct delay *unsummed; /* They end at the present time, of which more may be to come. */
	size_t unsummed_count;

	struct map flows; /* struct flow, by the flow's id */
	uint64_t flow_count; /* of all that there have been */
	uint64_t last_slice_start; /* of the marker or system call that has ended last */
	char last_slice_name[RS_MAX_MARKER + sizeof(RS_CUT_MARK)];

	char *first_trigger;
	uint32_t marker_tid; /* if that was for a marker, the thread that wrote it */
	uint64_t marker_time;
};

/* Returns whether the question is about @thread, which may be NULL. */
bool search_wants_thread(const struct search *search, const struct past_thread *thread);

/* Offers a delay that fits the question's thread and slice. */
void search_offer(struct search *search, const struct delay *delay);

/* search_slices.c: takes a marker's slice or a system call, if the question is about slices. */
void search_take_slice(struct search *search, const struct slice *slice);

/* search_triggers.c: takes a trigger's instant, or the request for which one may have fired. */
void search_take_trigger(struct search *search, const struct slice *slice);
void search_take_request(struct search *search);

#endif
