/* SPDX-License-Identifier: MIT */
/*
 * Reads a trace file as items in time order.
 *
 * A file is only roughly in order, and may be larger than memory, so it is read twice. The first
 * pass divides it into batches of packets and notes the earliest time in each. The second holds
 * just the batches that could have the next item, and merges their sorted runs through a heap.
 *
 * A live trace is read once. Its items wait in the same heap, until the writer says that no earlier
 * ones are to come.
 */
#ifndef READER_READER_H
#define READER_READER_H

#include "reader/packets.h"
#include "reader/unpacker.h"

struct reader {
	struct packets packets;
	struct unpacker unpacker;

	bool is_live; /* Its metadata tells only of what has been read so far. */
	size_t held_bytes; /* in all batches */

	/* What the first pass has found. */
	enum ending ending;
	uint64_t packet_count;
	struct map pids; /* by tid; only for another recorder's file, which lists threads last */
	uint64_t *earliest; /* for each batch, the earliest time in it or in any later batch */
	size_t batch_count;

	/* The second pass. */
	size_t batches_read;
	struct batch *filling; /* the batch that is being unpacked */
	struct run *runs; /* a min-heap, by the time of each run's next item */
	size_t run_count;
	uint64_t runs_made;
	bool is_cut_off; /* It has ended before the place that the first pass reached. */
	bool top_is_returned; /* reader_next() has returned the next item of ->runs[0]. */
};

/*
 * Opens @path and makes the first pass. It warns if the file is truncated or damaged.
 * Returns 0, or -1 after printing an error. Call reader_close() either way.
 */
int reader_open(struct reader *reader, const char *path);
void reader_close(struct reader *reader);

/* As reader_open(), but passes @live to packets_open(). A live reader cannot be rewound. */
int reader_open_live(struct reader *reader, const char *path, const struct live_options *live);

/* Says whether the texts of callstacks are to have files and lines. Call it before any item. */
static inline void reader_set_shows_lines(struct reader *reader, bool shows_lines)
{
	reader->unpacker.stacks.shows_lines = shows_lines;
}

static inline bool reader_shows_lines(const struct reader *reader)
{
	return reader->unpacker.stacks.shows_lines;
}

/* Once reader_next() has returned NULL, goes back to the first item. It frees every track. */
void reader_rewind(struct reader *reader);

/* Returns the file's metadata, which is complete once reader_open() has succeeded. */
static inline const struct trace_metadata *reader_metadata(const struct reader *reader)
{
	return &reader->unpacker.metadata;
}

/* Returns whether the file was finished by its writer, and is undamaged. */
bool reader_is_whole(const struct reader *reader);

/* Returns the next item, which is valid until the next call; or NULL at the end. */
const struct item *reader_next(struct reader *reader);

#endif
