/* SPDX-License-Identifier: MIT */
/* Reads back what a flight recorder holds, as events in time order. */
#ifndef CAPTURE_WINDOW_H
#define CAPTURE_WINDOW_H

#include "capture/flight.h"

struct window {
	struct flight *flight;
	uint64_t end; /* no event is later */
	struct merge merge;
	struct window_cpu *cpus; /* by CPU */
	const struct journal_entry *entry; /* the next to consider */
	struct event event; /* the last one from the blocks */
	bool is_held; /* that event is still to be given */
};

/*
 * Opens the window that ends at @end. It copies what is still in the rings, so it can be read in
 * a child, which has no rings. @flight must not take events until the window is closed.
 */
void window_open(struct window *window, struct flight *flight, uint64_t end);
void window_close(struct window *window);

/*
 * Returns the next event, lent until the next call, or NULL. The first events are from before
 * flight->window_start. They are incomplete, and serve only to learn each CPU's state.
 */
const struct event *window_next(struct window *window);

#endif
