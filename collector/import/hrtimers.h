/* SPDX-License-Identifier: MIT */
/* Other tracers record when an hrtimer is to expire only as it is started. This remembers that. */
#ifndef IMPORT_HRTIMERS_H
#define IMPORT_HRTIMERS_H

#include "base/map.h"

/* @timers holds the times, by the timers' addresses. Free it with map_destroy_and_free(). */
void hrtimers_start(struct map *timers, uint64_t timer, uint64_t expires);

/*
 * Forgets a timer that expires at @time on the trace's clock, and at @now on its own. Returns when
 * it was due on the trace's clock, or 0 if that is not known.
 */
uint64_t hrtimers_expire(struct map *timers, uint64_t timer, uint64_t now, uint64_t time);

#endif
