/* SPDX-License-Identifier: MIT */
/* Watches events for the symptoms that --trigger names. */
#ifndef RECORD_TRIGGERS_H
#define RECORD_TRIGGERS_H

#include "model/system_state.h"
#include "model/tasks.h"

#define MAX_TRIGGERS 16

enum symptom { SYMPTOM_WAKEUP, SYMPTOM_IRQ, SYMPTOM_BLOCK, SYMPTOM_OOM, SYMPTOM_MARKER };

struct trigger {
	enum symptom symptom;
	const char *text; /* as it was typed */
	uint64_t threshold;
	const char *name; /* of a thread or a marker, or NULL for any */
};

/* The trigger points into the text. Fails after saying why. */
int trigger_parse(struct trigger *trigger, const char *text);
struct rs_event_set trigger_events(const struct trigger *trigger);

struct watcher {
	const struct trigger *triggers;
	size_t count;
	event_taker *fire; /* is given an RS_TRIGGER */
	void *context;

	struct tasks tasks;
	struct map requests;
	struct watched_cpu *cpus;
	uint32_t cpu_limit;
	uint32_t cpus_with_gaps;
};

void watcher_init(struct watcher *watcher, const struct trigger *triggers, size_t count,
		  uint32_t cpu_limit, event_taker *fire, void *context);
void watcher_destroy(struct watcher *watcher);
void watcher_take(struct watcher *watcher, const struct event *event);

/* Fires for the waits that have not ended by @time, and may never. */
void watcher_catch_up(struct watcher *watcher, uint64_t time);

#endif
