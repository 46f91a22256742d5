/* SPDX-License-Identifier: MIT */
/*
 * The flight recorder's memory: the newest ring blocks, as they are.
 *
 * Its window is what follows the last block to be evicted. The roster stands at
 * the window's start, and the journal has the events that move it on from there.
 */
#ifndef CAPTURE_FLIGHT_H
#define CAPTURE_FLIGHT_H

#include "capture/capture.h"
#include "model/system_state.h"

#define MIN_FLIGHT_SIZE ((uint64_t)256 << 10)

struct flight {
	struct capture *capture;
	uint8_t *blocks;
	struct flight_slot *slots;
	size_t capacity;
	uint64_t kept; /* blocks, ever */
	uint64_t window_start;
	bool has_frequencies;

	struct system_state system;
	struct journal_entry *journal;
	struct journal_entry **journal_end;
	size_t journal_size;
};

/* Call it before the capture's first round. */
void flight_init(struct flight *flight, struct capture *capture, size_t size,
		 struct rs_event_set events);
void flight_destroy(struct flight *flight);

/* Give it each of the capture's events, and any RS_TRIGGER; and then end the round. */
void flight_take(struct flight *flight, const struct event *event, bool is_in_a_block);
void flight_end_round(struct flight *flight);

/* The window as a source of events. It needs no ring, and so works in a child. */
struct window {
	struct flight *flight;
	uint64_t end;
	struct merge merge;
	struct window_cpu *cpus;
	const struct journal_entry *entry;
	struct event event; /* the last from the rings */
	bool is_held; /* that one is still to be given */
};

/* The flight must not take events while its window is open. */
void window_open(struct window *window, struct flight *flight, uint64_t end);
void window_close(struct window *window);

/* It begins with events from before flight->window_start, which tell only each CPU's state. */
const struct event *window_next(struct window *window);

#endif
