/* SPDX-License-Identifier: MIT */
/*
 * The flight recorder's memory. It has three parts:
 *
 *  - The newest ring blocks of all CPUs, undecoded. A new one evicts the oldest. The window is
 *    the time since the end of the last block to be evicted.
 *  - The system's state, such as its tasks, as it was at the window's start.
 *  - The journal: copies of single events in the window. It has those that move the state on,
 *    and those of the sources, which are in no block.
 *
 * The journal may take half as much memory as the blocks. Beyond that, the window is shortened.
 */
#ifndef CAPTURE_FLIGHT_H
#define CAPTURE_FLIGHT_H

#include "capture/capture.h"
#include "model/system_state.h"

#define MIN_FLIGHT_SIZE ((uint64_t)256 << 10)

struct journal_entry {
	struct journal_entry *next;
	struct event event; /* points into data[] */
	bool is_in_a_block; /* a ring block has the event too */
	size_t size; /* with data[] */
	uint32_t data[]; /* the fields, and then the text */
};

struct flight {
	struct capture *capture;
	uint8_t *blocks; /* a circular array */
	struct flight_slot *slots; /* one for each of those blocks */
	size_t capacity; /* in blocks */
	uint64_t kept; /* how many blocks have ever been kept */
	uint64_t window_start; /* every event after this time is held */
	bool has_frequencies; /* RS_FREQUENCY is being recorded */

	struct system_state system;
	struct journal_entry *journal; /* the oldest entry, or NULL */
	struct journal_entry **journal_end; /* where the next entry is linked in */
	size_t journal_size; /* in bytes */
};

/* Keeps @size bytes of the blocks of @capture, which records @events and has had no round yet. */
void flight_init(struct flight *flight, struct capture *capture, size_t size,
		 struct rs_event_set events);
void flight_destroy(struct flight *flight);

/* Copies @event to the journal. flight_take() decides which events need that. */
void flight_add_to_journal(struct flight *flight, const struct event *event, bool is_in_a_block);

/*
 * Takes each of the capture's events, and any RS_TRIGGER. The journal leaves out the memory
 * sizes in a task dump, because a snapshot asks for those afresh.
 */
static inline void flight_take(struct flight *flight, const struct event *event,
			       enum event_origin origin)
{
	if (origin == ORIGIN_SOURCE || system_state_wants(event) ||
	    capture_task_dump_follows(flight->capture, event))
		flight_add_to_journal(flight, event, origin == ORIGIN_RING);
}

/* Moves the state up to the window's start. Call it after each round, and before window_open(). */
void flight_trim(struct flight *flight);

/* Lists @cpu's blocks, in order, in the flight->capacity places of @blocks. Returns how many. */
size_t flight_list_blocks(const struct flight *flight, uint32_t cpu, const uint8_t **blocks);

#endif
