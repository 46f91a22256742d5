/* SPDX-License-Identifier: MIT */
/*
 * Who and what exists, kept from the events that have gone by, so that a file
 * can begin in the middle of a capture and still be complete in itself.
 */
#ifndef MODEL_SYSTEM_STATE_H
#define MODEL_SYSTEM_STATE_H

#include "model/spaces.h"

struct system_state {
	struct map tasks;
	struct map disks;
	struct map frequencies;
	struct spaces spaces;
	uint64_t relisted_at; /* when the tasks were last listed after a loss, or 0 */
};

void system_state_init(struct system_state *system);
void system_state_destroy(struct system_state *system);

/* Whether an event is of the kind that a roster keeps. */
static inline bool system_state_wants(const struct event *event)
{
	return rs_format(event->type).tier == RS_TIER_IDENTITY && event->type != RS_CPU_STATE;
}

/* They must come in the order of their times. */
void system_state_take(struct system_state *system, const struct event *event);

/* These may come in any order. */
void system_state_take_frequency(struct system_state *system, const struct event *event);

/* The source is about to list the tasks again. Whoever it leaves out has died. */
void system_state_expect_task_dump(struct system_state *system, uint64_t time);

/* Yields the tasks, the oldest first, and then the rest, all dated @time. */
void system_state_replay(struct system_state *system, uint64_t time, event_taker *take,
			 void *context);

#endif
