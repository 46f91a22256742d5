/* SPDX-License-Identifier: MIT */
/* A trigger is a condition on which the flight recorder takes a snapshot. */
#ifndef RECORD_TRIGGERS_H
#define RECORD_TRIGGERS_H

#include "capture/tracepoint_choice.h"
#include "model/trigger_kinds.h"

#define MAX_TRIGGERS 16

struct trigger {
	enum trigger_kind kind;
	const char *text; /* as it was typed */
	uint64_t threshold; /* the shortest latency that fires it, in ns */
	const char *name; /* a pattern for a thread, a marker or the like; or NULL for any */

	/* A TRIGGER_EVENT has these. */
	enum rs_type type; /* RS_TRACEPOINT if it is none of our own events */
	int call; /* the row of a system call, or -1 */
};

/* Parses the value of --trigger, which must outlive @trigger. Returns 0, or -1 after saying why. */
int trigger_parse(struct trigger *trigger, const char *text);

/* Warns if @trigger is unlikely ever to fire in a capture of @duration, which may be 0. */
void trigger_check(const struct trigger *trigger, uint64_t duration);

/* Returns the events that must be recorded for @trigger to fire. */
struct rs_event_set trigger_events(const struct trigger *trigger);

/* Returns the events that show why it has fired. A kernel may lack some of them. */
struct rs_event_set trigger_evidence(const struct trigger *trigger);

/* Adds the system calls that @trigger watches to @calls. */
void trigger_choose_calls(const struct trigger *trigger, struct rs_calls *calls);

#endif
