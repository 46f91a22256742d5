/* SPDX-License-Identifier: MIT */
/* Follows the timers whose functions are running, to tell when the one that wakes a thread was due. */
#ifndef METRICS_TIMERS_H
#define METRICS_TIMERS_H

#include "analysis/timeline.h"

/* A timer that counts in ticks has no time at which it is due. */
#define DUE_UNKNOWN UINT64_MAX

struct timers {
	const struct timeline *timeline;
	struct map running; /* the begin and the due time of each, by the context that it runs in */
};

void timers_init(struct timers *timers, const struct timeline *timeline);
void timers_destroy(struct timers *timers);

/* Call these from the hooks begin, any_slice and taken of struct observer. */
void timers_take_begin(struct timers *timers, const struct item *item, const struct track_event *te,
		       enum slice_kind kind);
void timers_take_slice(struct timers *timers, const struct slice *slice);
void timers_take_item(struct timers *timers, const struct item *item);

/* Returns when the timer that does the @waking was due, or DUE_UNKNOWN; or 0 if no timer does it. */
uint64_t timers_due(const struct timers *timers, const struct item *waking);

#endif
