/* SPDX-License-Identifier: MIT */
/* What a sequence has interned, from one fresh start to the next. */
#ifndef READER_SEQUENCE_STATE_H
#define READER_SEQUENCE_STATE_H

#include "model/callstacks.h"
#include "model/track_event.h"

/* Stacks go into one store, which outlives the dictionaries. */
struct stack_source {
	struct callstacks store;
	/* Optional: gives the frame to use in place of one that the file has. */
	struct frame *(*improve)(void *context, struct callstacks *store, struct frame *frame);
	void *context;
};

struct sequence_state {
	size_t users;
	struct map texts;
	struct map objects;
};

struct sequence_state *sequence_state_new(void);
void sequence_state_put(struct sequence_state *seq_state);

static inline struct sequence_state *sequence_state_get(struct sequence_state *seq_state)
{
	seq_state->users++;
	return seq_state;
}

void sequence_state_learn(struct sequence_state *seq_state, struct text interned_data,
			  struct stack_source *stacks);

/* @kind is a field of InternedData. An unknown id is "", or NULL. */
struct interned_string sequence_state_string(const struct sequence_state *seq_state, uint32_t kind,
					     uint64_t id);
struct callstack *sequence_state_stack(const struct sequence_state *seq_state, uint64_t id);

/* Adds to the remark what a TrackEvent says. An end leaves its name and its type as they are. */
void sequence_state_read(const struct sequence_state *seq_state, struct text event,
			 struct track_event *te);

#endif
