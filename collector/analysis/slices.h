/* SPDX-License-Identifier: MIT */
/* The part of the timeline that pairs begins with ends, to make slices. */
#ifndef ANALYSIS_SLICES_H
#define ANALYSIS_SLICES_H

#include "analysis/timeline.h"
#include "model/softirqs.h"

/* Slices that are nested more deeply than this are ignored. */
#define MAX_SLICE_DEPTH 512

/* A slice that has begun on a track, and has not yet ended. */
struct open_slice {
	uint64_t start;
	enum slice_kind kind;
	bool is_derived; /* as in struct item */
	bool is_in_flow; /* It, or a slice that encloses it, is part of a flow. */
	uint64_t flow; /* its own, or else that of the nearest enclosing slice */
	uint64_t total_ns[THREAD_STATES]; /* its thread's totals at ->start */

	/* A copy of the TrackEvent that began it, and a reference to the state that decodes it. */
	struct sequence_state *seq_state;
	char *event;
	size_t size;
	size_t room; /* of ->event, which the next slice at this depth reuses */
};

/* Returns how many elements of @track->open are in use. */
static inline size_t open_slice_count(const struct track *track)
{
	return MIN(track->depth, MAX_SLICE_DEPTH);
}

/* Decodes the begin of @open into @te, whose texts are valid until the slice ends. */
void open_slice_track_event(const struct open_slice *open, struct track_event *te);

/* The rest is for timeline.c. These two take one item each, and pass on any slice that it ends. */
void slices_take_track_event(struct timeline *timeline, const struct item *item);
void slices_take_ftrace(struct timeline *timeline, const struct item *item);

/* At the switch @item, pauses the softirq that @prev is in, and resumes that of @next. */
void slices_switch_softirq(struct timeline *timeline, const struct item *item, struct thread *prev,
			   struct thread *next);

/* Ends the slices that are open at the end of the trace, each with the argument "cut". */
void slices_finish(struct timeline *timeline);

/* Frees what the timeline and its user have attached to the reader's tracks. */
void slices_destroy(struct timeline *timeline);

#endif
