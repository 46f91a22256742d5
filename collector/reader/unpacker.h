/* SPDX-License-Identifier: MIT */
/* Turns packets into items, in the order of the file. */
#ifndef READER_UNPACKER_H
#define READER_UNPACKER_H

#include "perfetto/output.h"
#include "reader/item.h"
#include "reader/trace_metadata.h"

/* Times are cut to this, so that a damaged one cannot overflow when it is shifted or summed. */
#define ITEM_TIME_MASK (INT64_MAX >> 1)

/* The incremental clock of one of our sequences. Files of format 1 have none. */
struct sequence_clock {
	bool is_running;
	uint64_t time;
};

struct unpacker {
	/* The first pass fills in the metadata. Its items lack a ->seq_state, track or stack. */
	bool is_first_pass;
	bool is_only_pass; /* It does the work of both. */
	struct trace_metadata metadata;
	struct stack_source stacks;
	struct map seq_states; /* the current struct sequence_state, by sequence id plus one */
	struct map tracks; /* struct track, by uuid */
	struct text *comms; /* the intern_table of the CompactSched that is being unpacked */
	struct sequence_clock clocks[SEQUENCES];
	uint64_t latest_time; /* of any item so far; a packet without a timestamp gets this */

	/* This is called with each item, which points into the packet. */
	void (*take)(void *context, const struct item *item);
	void *context;
};

/* Prepares for the first pass. The caller then sets ->take and ->context. */
void unpacker_init(struct unpacker *unpacker);
void unpacker_destroy(struct unpacker *unpacker);

/* Prepares for a later pass. It keeps the metadata and the callstacks. */
void unpacker_rewind(struct unpacker *unpacker);

/* Passes each item of a TracePacket to ->take(). It skips whatever it does not understand. */
void unpack_packet(struct unpacker *unpacker, struct text packet);

/* Does the same for an FtraceEventBundle, on behalf of unpack_packet(). */
void unpack_bundle(struct unpacker *unpacker, struct sequence_state *seq_state, struct text bundle);

/* Passes one finished item to ->take(). */
static inline void unpacker_emit(struct unpacker *unpacker, struct item *item)
{
	item->time &= ITEM_TIME_MASK;
	unpacker->latest_time = MAX(unpacker->latest_time, item->time);
	unpacker->take(unpacker->context, item);
}

#endif
