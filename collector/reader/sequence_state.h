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

struct dictionary {
	size_t users;
	struct map texts;
	struct map objects;
};

struct dictionary *dictionary_new(void);
void dictionary_put(struct dictionary *dictionary);

static inline struct dictionary *dictionary_get(struct dictionary *dictionary)
{
	dictionary->users++;
	return dictionary;
}

void dictionary_learn(struct dictionary *dictionary, struct text interned_data,
		      struct stack_source *stacks);

/* @kind is a field of InternedData. An unknown id is "", or NULL. */
struct label dictionary_label(const struct dictionary *dictionary, uint32_t kind, uint64_t id);
struct callstack *dictionary_stack(const struct dictionary *dictionary, uint64_t id);

/* Adds to the remark what a TrackEvent says. An end leaves its name and its type as they are. */
void dictionary_read(const struct dictionary *dictionary, struct text event, struct remark *remark);

#endif
