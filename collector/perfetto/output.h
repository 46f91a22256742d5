/* SPDX-License-Identifier: MIT */
/* Gathers whole packets into few, large writes, compressed if asked. */
#ifndef PERFETTO_OUTPUT_H
#define PERFETTO_OUTPUT_H

#include "base/base.h"
#include "perfetto/field_numbers.h"
#include "trace.pb-c.h"

#define OUTPUT_SIZE ((size_t)128 << 10)

enum sequence {
	SEQUENCE_RECORDED = 1,
	SEQUENCE_DERIVED, /* what a reader can work out again from the first */
	/* Perfetto would tie a sequence's global events to the last thread described on it. */
	SEQUENCE_DESCRIPTORS,
	/* The beginnings of waits. Each is written at its end, and so far out of order. */
	SEQUENCE_BACKDATED,
};

struct output {
	uint8_t *next;
	uint8_t *end;
	uint8_t *buffer;
	int fd;
	int error; /* the errno of the first failed write; all after it is discarded */
	uint64_t written;
	struct z_stream_s *deflater;
	uint8_t *deflated;
};

void output_init(struct output *output, int fd);
void output_destroy(struct output *output);

/* Compresses, or stops compressing, the packets that follow. */
void output_compress(struct output *output, bool compress);
void output_flush(struct output *output) COLD;

/* Returns room for up to @size bytes of packets. Move output->next past those written. */
static inline uint8_t *output_reserve(struct output *output, size_t size)
{
	if (unlikely((size_t)(output->end - output->next) < size))
		output_flush(output);
	return output->next;
}

#define MAX_SMALL_ENTRY ((size_t)96)

/* A packet on SEQUENCE_RECORDED whose @field holds a @list of one entry, of up to @size bytes. */
struct list_packet {
	uint8_t *packet;
	uint8_t *list;
	uint8_t *fields; /* where the entry's go */
};

struct list_packet list_packet_begin(struct output *output, uint64_t time, uint32_t field,
				     uint32_t list, size_t size);
void list_packet_end(struct output *output, const struct list_packet *entry, uint8_t *to);

/* For all but the hottest messages. */
void output_packet(struct output *output, enum sequence sequence, uint64_t time,
		   Pb__TracePacket *packet);

/* Sets an optional number in a protobuf-c message. */
#define SET_FIELD(message, field, value) ((message)->has_##field = true, (message)->field = (value))

#endif
