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
};

struct output {
	uint8_t *next; /* where the next packet goes in the buffer */
	uint8_t *end;
	struct time_cache times;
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

/* This is room enough for an entry of a few numbers and a task's name. */
#define MAX_SMALL_ENTRY ((size_t)96)

/* A packet that is being written, whose payload is a list with one entry: a ProcessTree, say. */
struct list_packet {
	/* Where the fields begin of the packet, of its payload, and of the entry. */
	uint8_t *packet;
	uint8_t *payload;
	uint8_t *fields;
};

/*
 * Begins such a packet on SEQUENCE_RECORDED. @payload is a TRACE_PACKET_* number, and @list that of
 * a repeated field in the payload. The caller writes up to @size bytes of the entry at ->fields.
 */
struct list_packet list_packet_begin(struct output *output, uint64_t time, uint32_t payload,
				     uint32_t list, size_t size);

/* Completes the packet. @to is the end of the entry's last field. */
void list_packet_end(struct output *output, const struct list_packet *packet, uint8_t *to);

/* Gives @packet its sequence and time, and encodes it with protobuf-c. It suits rare packets. */
void output_packet(struct output *output, enum sequence sequence, uint64_t time,
		   Pb__TracePacket *packet);

/* Sets an optional number in a protobuf-c message. */
#define SET_FIELD(message, field, value) ((message)->has_##field = true, (message)->field = (value))

#endif
