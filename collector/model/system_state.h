/* SPDX-License-Identifier: MIT */
/*
 * The tasks, mappings, disks and CPU frequencies that exist, kept from the events that have gone
 * by. With it, a file can begin in the middle of a capture and still be complete in itself.
 */
#ifndef MODEL_SYSTEM_STATE_H
#define MODEL_SYSTEM_STATE_H

#include "model/spaces.h"

struct system_state {
	struct map tasks; /* by tid */
	struct map disks; /* by id, plus 1 */
	struct map frequencies; /* by CPU, plus 1 */
	struct spaces spaces;
	uint64_t task_dump_time; /* of a dump whose absentees are yet to be removed, or 0 */
};

void system_state_init(struct system_state *system);
void system_state_destroy(struct system_state *system);

/* Returns whether system_state_take() needs @event. */
static inline bool system_state_wants(const struct event *event)
{
	return rs_format(event->type).tier == RS_TIER_IDENTITY && event->type != RS_CPU_STATE;
}

/* Applies an event that the state wants. They must come in the order of their times. */
void system_state_take(struct system_state *system, const struct event *event);

/* Applies an RS_FREQUENCY. These may come in any order, and the newest wins. */
void system_state_take_frequency(struct system_state *system, const struct event *event);

/* Notes that a task dump begins at @time. A task that it leaves out has died unseen. */
void system_state_expect_task_dump(struct system_state *system, uint64_t time);

/* Gives @take events, dated @time, that restate everything. The tasks come first, by age. */
void system_state_replay(struct system_state *system, uint64_t time, event_taker *take,
			 void *context);

#endif
