/* SPDX-License-Identifier: MIT */
/* Watches events for the symptoms that --trigger names. */
#ifndef RECORD_TRIGGERS_H
#define RECORD_TRIGGERS_H

#include "model/system_state.h"
#include "model/tasks.h"

#define MAX_TRIGGERS 16

enum trigger_kind { TRIGGER_WAKEUP, TRIGGER_IRQ, TRIGGER_BLOCK, TRIGGER_OOM, TRIGGER_MARKER };

struct trigger {
	enum trigger_kind kind;
	const char *text; /* as it was typed */
	uint64_t threshold;
	const char *name; /* of a thread or a marker, or NULL for any */
};

/* The trigger points into the text. Fails after saying why. */
int trigger_parse(struct trigger *trigger, const char *text);
struct rs_event_set trigger_events(const struct trigger *trigger);

struct trigger_monitor {
	const struct trigger *triggers;
	size_t count;
	event_taker *fire; /* is given an RS_TRIGGER */
	void *context;

	struct tasks tasks;
	struct map requests;
	struct monitored_cpu *cpus;
	uint32_t cpu_limit;
	uint32_t cpus_with_gaps;
};

void trigger_monitor_init(struct trigger_monitor *monitor, const struct trigger *triggers,
			  size_t count, uint32_t cpu_limit, event_taker *fire, void *context);
void trigger_monitor_destroy(struct trigger_monitor *monitor);
void trigger_monitor_take(struct trigger_monitor *monitor, const struct event *event);

/* Fires for the waits that have not ended by @time, and may never. */
void trigger_monitor_catch_up(struct trigger_monitor *monitor, uint64_t time);

#endif
