/* SPDX-License-Identifier: MIT */
/* Gathers whole packets into few, large writes, and compresses them if asked. */
#ifndef PERFETTO_OUTPUT_H
#define PERFETTO_OUTPUT_H

#include "perfetto/wire.h"
#include "trace.numbers.h"
#include "trace.pb-c.h"

/* The size of the buffer, and so of the largest packet. */
#define OUTPUT_SIZE ((size_t)128 << 10)

/* Every packet belongs to a sequence, and each sequence has its own interned ids. */
enum sequence {
	/* What the source recorded. */
	SEQUENCE_RECORDED = 1,
	/* What a reader can work out again from SEQUENCE_RECORDED, such as a disk's throughput. */
	SEQUENCE_DERIVED,
	/*
	 * Tracks. Perfetto would tie a sequence's global events to the last thread described on it.
	 */
	SEQUENCE_DESCRIPTORS,
	/* The begins of waits. Each is written when its wait ends, and so is far out of order. */
	SEQUENCE_BACKDATED,
	SEQUENCES /* one past the last; there is no sequence 0 */
};

/* This is later than any packet, so each names its own clock until the sequence has one. */
#define CLOCK_NOT_STARTED UINT64_MAX

struct output {
	uint8_t *next; /* where the next packet goes in the buffer */
	uint8_t *end;
	uint64_t clocks[SEQUENCES]; /* the time on each sequence's clock; see packet.h */
	uint8_t *buffer;
	int fd;
	int error; /* the errno of the first failed write; everything after it is discarded */
	uint64_t written; /* bytes, after compression */
	struct z_stream_s *deflater; /* NULL unless it is compressing */
	uint8_t *deflated; /* the deflater's own buffer */
};

/* Begins uncompressed output to @fd, which stays the caller's. */
void output_init(struct output *output, int fd);

/* Frees the buffers without flushing them. */
void output_destroy(struct output *output);

/* Compresses, or stops compressing, the packets that follow. */
void output_compress(struct output *output, bool compress);

/* Writes the buffer to the file, and empties it. A failure is left in output->error. */
void output_flush(struct output *output) COLD;

/* Returns room for @size bytes of packets. The caller moves output->next past what it uses. */
static inline uint8_t *output_reserve(struct output *output, size_t size)
{
	if (unlikely((uintptr_t)output->next + size > (uintptr_t)output->end))
		output_flush(output);
	return output->next;
}

#endif
