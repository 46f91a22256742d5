/* SPDX-License-Identifier: MIT */
/* A trigger is a condition on which the flight recorder takes a snapshot. */
#ifndef RECORD_TRIGGERS_H
#define RECORD_TRIGGERS_H

#include "event/event.h"

#define MAX_TRIGGERS 16

enum trigger_kind { TRIGGER_WAKEUP, TRIGGER_IRQ, TRIGGER_BLOCK, TRIGGER_OOM, TRIGGER_MARKER };

struct trigger {
	enum trigger_kind kind;
	const char *text; /* as it was typed */
	uint64_t threshold; /* the shortest latency that fires it, in ns */
	const char *name; /* a pattern for a thread or a marker, or NULL for any */
};

/* Parses the value of --trigger, which must outlive @trigger. Returns 0, or -1 after saying why. */
int trigger_parse(struct trigger *trigger, const char *text);

/* Returns the events that must be recorded for @trigger to fire. */
struct rs_event_set trigger_events(const struct trigger *trigger);

#endif
