/* SPDX-License-Identifier: MIT */
/* Copies a trace, and adds a group of tracks for each explanation: its chain, with arrows. */
#ifndef EDIT_CHAIN_TRACKS_H
#define EDIT_CHAIN_TRACKS_H

#include "edit/copier.h"
#include "explain/explanation.h"

/* The chains, as events that refer to nothing in the trace. All zeros is an empty list. */
struct chain_tracks {
	struct chain_track *tracks;
	size_t track_count;
	struct chain_event *events;
	size_t event_count;
};

/* Adds @explanation, which must have kept its steps. Its time counts from @origin. */
void chain_tracks_add(struct chain_tracks *chains, const struct explanation *explanation,
		      uint64_t origin);

/* Copies all of @source, which is open and unread, and the chains with it. */
void copy_with_chains(struct copier *copier, struct source *source, struct chain_tracks *chains);

void chain_tracks_destroy(struct chain_tracks *chains);

#endif
