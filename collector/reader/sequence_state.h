/* SPDX-License-Identifier: MIT */
/*
 * The strings and callstacks that a packet sequence has interned. Perfetto calls this its
 * incremental state. A new one begins whenever the sequence clears that state.
 */
#ifndef READER_SEQUENCE_STATE_H
#define READER_SEQUENCE_STATE_H

#include "model/callstacks.h"
#include "model/track_event.h"

/* Where a file's callstacks are kept. It outlives the sequence states that refer to them. */
struct stack_source {
	struct callstacks store;
	bool shows_lines; /* The text of each callstack is to have its files and lines. */
	/* If set, this returns the frame to use in place of each @frame of the file. */
	struct frame *(*replace_frame)(void *context, struct callstacks *store,
				       struct frame *frame);
	void *context;
};

/* Both maps are keyed by a field number of InternedData together with an interned id. */
struct sequence_state {
	size_t refcount;
	struct map strings;
	struct map objects; /* images, frames and callstacks, which the stack_source owns */
};

/* Returns an empty state with one reference. */
struct sequence_state *sequence_state_new(void);

/* Drops a reference, and frees the state with the last. @seq_state may be NULL. */
void sequence_state_put(struct sequence_state *seq_state);

/* Takes a reference, and returns @seq_state. */
static inline struct sequence_state *sequence_state_get(struct sequence_state *seq_state)
{
	seq_state->refcount++;
	return seq_state;
}

/* Adds the entries of an InternedData message. Strings are copied. */
void sequence_state_add(struct sequence_state *seq_state, struct text interned_data,
			struct stack_source *stacks);

/* Returns string @iid of InternedData's field @list, or "" if there is none. It ends in a NUL. */
struct interned_string sequence_state_string(const struct sequence_state *seq_state, uint32_t list,
					     uint64_t iid);

/* Returns callstack @iid, or NULL if there is none. */
struct callstack *sequence_state_stack(const struct sequence_state *seq_state, uint64_t iid);

/*
 * Adds the fields of the TrackEvent message @event to @te. The type of @te stays, and so does its
 * name if it has one, so a slice's end can be decoded on top of its begin.
 */
void sequence_state_decode(const struct sequence_state *seq_state, struct text event,
			   struct track_event *te);

#endif
