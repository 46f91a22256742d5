/* SPDX-License-Identifier: MIT */
/* From packets to items, in the order of the file. */
#ifndef READER_UNPACKER_H
#define READER_UNPACKER_H

#include "reader/trace_metadata.h"
#include "reader/item.h"

struct unpacker {
	/* A survey fills in the facts. Its items have no dictionary, track or stack. */
	bool is_survey;
	struct trace_metadata metadata;
	struct stack_source stacks;
	struct map dictionaries; /* by sequence */
	struct map tracks; /* by uuid */
	struct text *names; /* of the bundle in hand */
	uint64_t latest;

	void (*take)(void *context, const struct item *item);
	void *context;
};

void unpacker_init(struct unpacker *unpacker);
void unpacker_destroy(struct unpacker *unpacker);

/* The items point into the packet. */
void unpack(struct unpacker *unpacker, struct text packet);

#endif
