/* SPDX-License-Identifier: MIT */
/*
 * Frames a packet and dates it. Each sequence has an incremental clock of Perfetto's, so a packet's
 * timestamp is the time since the one before it there. A packet from before that one names
 * BOOTTIME instead, and leaves the clock where it is.
 */
#ifndef PERFETTO_PACKET_H
#define PERFETTO_PACKET_H

#include "perfetto/output.h"

/* The most that packet_close() adds within a packet: a timestamp, and the id of its clock. */
#define PACKET_TIME_ROOM (1 + WIRE_MAX_VARINT + 3)
/* All the room that a packet needs round its payload. */
#define PACKET_ROOM ((size_t)16 + PACKET_TIME_ROOM)

/*
 * Begins a packet with up to @size bytes in its @payload, which is a TRACE_PACKET_* number. Returns
 * where the payload's fields go. No other packet may be written until this one is closed.
 */
static ALWAYS_INLINE uint8_t *packet_open(struct output *output, enum sequence sequence,
					  uint32_t payload, size_t size)
{
	uint8_t *to = wire_open(output_reserve(output, PACKET_ROOM + size), TRACE_PACKET);

	to = wire_small(to, TRACE_PACKET_TRUSTED_PACKET_SEQUENCE_ID, sequence);
	return wire_open(to, payload);
}

/*
 * Completes the packet, whose payload runs from @payload to @to. The timestamp comes last, since
 * deflate does best when all that repeats in a packet is in one piece.
 */
void packet_close(struct output *output, enum sequence sequence, uint64_t time, uint8_t *payload,
		  uint8_t *to);

/*
 * This is packet_close() for the commonest events, where the call costs more than the code. The
 * payload's number must be below 16, and the sequence must have been started.
 */
static ALWAYS_INLINE void packet_close_inline(struct output *output, enum sequence sequence,
					      uint64_t time, uint8_t *payload, uint8_t *to)
{
	uint8_t *const packet = payload - 2 * WIRE_OPEN_SIZE;
	const uint64_t delta = time - output->clocks[sequence];

	/* The subtraction wraps, so this also catches a time from before the clock's. */
	if (unlikely(delta >= WIRE_PAIR_LIMIT || to - payload >= 0x80 - (ptrdiff_t)PACKET_ROOM)) {
		packet_close(output, sequence, time, payload, to);
		return;
	}
	output->clocks[sequence] = time;
	to = wire_tag(wire_close_short(payload, to), TRACE_PACKET_TIMESTAMP, WIRE_VARINT);
	output->next = wire_close_short(packet, wire_pair(to, (uint32_t)delta));
}

/* This is room enough for an entry of a few numbers and a task's name. */
#define MAX_SMALL_ENTRY ((size_t)96)

/* A packet that is being written, whose payload is a list with one entry: a ProcessTree, say. */
struct list_packet {
	uint64_t time;
	/* Where the fields begin of the payload, and of the entry. */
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

/* Starts a sequence afresh, with its clock and these strings. It adds the clock to @defaults. */
void output_sequence_start(struct output *output, enum sequence sequence, uint64_t time,
			   Pb__InternedData *interned, Pb__TracePacketDefaults *defaults);

/* Sets an optional number in a protobuf-c message. */
#define SET_FIELD(message, field, value) ((message)->has_##field = true, (message)->field = (value))

#endif
