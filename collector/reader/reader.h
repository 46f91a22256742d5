/* SPDX-License-Identifier: MIT */
/*
 * A trace file as items in the order of their times. It is read twice: a survey
 * finds how far out of order it is, so that only so much need be held at once.
 */
#ifndef READER_READER_H
#define READER_READER_H

#include "reader/packets.h"
#include "reader/unpacker.h"

struct reader {
	struct packets packets;
	struct unpacker unpacker;
	enum ending ending;
	uint64_t packet_count;
	struct map pids; /* by tid, in another recorder's file, which tells them late */

	uint64_t *earliest; /* by batch: of it and all after it */
	size_t batch_count;
	size_t batches_read;

	struct batch *filling;
	struct run *runs; /* a heap */
	size_t run_count;
	uint64_t runs_made;
	bool top_is_spent;
};

/* It fails after saying why, and warns of a file that is not whole. Close it either way. */
int reader_open(struct reader *reader, const char *path);
void reader_close(struct reader *reader);

static inline const struct trace_metadata *reader_metadata(const struct reader *reader)
{
	return &reader->unpacker.metadata;
}

bool reader_is_whole(const struct reader *reader);

/* The item is lent until the next call. Returns NULL at the end. */
const struct item *reader_next(struct reader *reader);

#endif
