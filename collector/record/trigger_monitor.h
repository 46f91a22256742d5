/* SPDX-License-Identifier: MIT */
/* Watches a capture's events for the conditions that --trigger names. */
#ifndef RECORD_TRIGGER_MONITOR_H
#define RECORD_TRIGGER_MONITOR_H

#include "model/tasks.h"
#include "record/triggers.h"

struct trigger_monitor {
	const struct trigger *triggers;
	size_t count;
	uint32_t kinds; /* a bit for each enum trigger_kind among them */
	uint64_t shortest_call; /* that could fire one, in ns */
	event_taker *fire;
	void *context; /* for fire() */

	struct tasks tasks;
	struct map requests; /* from a block request's id to the time of its issue, or to 0 */
	struct map async_slices; /* struct marked_slice, by a hash of the owner, name and id */
	const struct trigger **by_tracepoint; /* the trigger of each of those, or NULL */
	size_t tracepoint_count;
	struct monitored_cpu *cpus; /* by CPU */
	uint32_t cpu_limit;
	uint8_t dropped_below; /* some CPU drops the tiers below this, so their waits are unknown */
};

/* @fire is given an RS_TRIGGER each time that one of @triggers, which are lent, is met. */
void trigger_monitor_init(struct trigger_monitor *monitor, const struct trigger *triggers,
			  size_t count, uint32_t cpu_limit, event_taker *fire, void *context);
void trigger_monitor_destroy(struct trigger_monitor *monitor);

/* Tells the monitor which trace events the capture's RS_TRACEPOINT records stand for. */
void trigger_monitor_set_tracepoints(struct trigger_monitor *monitor,
				     const struct tracepoints *tracepoints);

/* Takes each of the capture's events, in order. */
void trigger_monitor_take(struct trigger_monitor *monitor, const struct event *event);

/* Fires for the waits that have not ended by @time, and may never end. */
void trigger_monitor_catch_up(struct trigger_monitor *monitor, uint64_t time);

/* Returns the process of the thread @tid, or 0 if that is not known. */
uint32_t trigger_monitor_pid_of(const struct trigger_monitor *monitor, uint32_t tid);

#endif
