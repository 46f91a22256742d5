// SPDX-License-Identifier: MIT
#include "perfetto/packet.h"

#include <assert.h>

#include "perfetto/constants.h"

HOT void packet_close(struct output *output, enum sequence sequence, uint64_t time,
		      uint8_t *payload, uint8_t *to)
{
	uint64_t *clock = &output->clocks[sequence];

	to = wire_close(payload, to);
	if (time >= *clock) {
		to = wire_wide(to, TRACE_PACKET_TIMESTAMP, time - *clock);
		*clock = time;
	} else {
		to = wire_long(to, TRACE_PACKET_TIMESTAMP, time);
		to = wire_small(to, TRACE_PACKET_TIMESTAMP_CLOCK_ID, BUILTIN_CLOCK_BOOTTIME);
	}
	output->next = wire_close(output->next + WIRE_OPEN_SIZE, to);
}

struct list_packet list_packet_begin(struct output *output, uint64_t time, uint32_t payload,
				     uint32_t list, size_t size)
{
	struct list_packet packet = { .time = time };

	assert(2 * PACKET_ROOM + size <= OUTPUT_SIZE);
	packet.payload = packet_open(output, SEQUENCE_RECORDED, payload, PACKET_ROOM + size);
	packet.fields = wire_open(packet.payload, list);
	return packet;
}

void list_packet_end(struct output *output, const struct list_packet *packet, uint8_t *to)
{
	packet_close(output, SEQUENCE_RECORDED, packet->time, packet->payload,
		     wire_close(packet->fields, to));
}

void output_packet(struct output *output, enum sequence sequence, uint64_t time,
		   Pb__TracePacket *packet)
{
	size_t size;
	uint8_t *to;

	SET_FIELD(packet, trusted_packet_sequence_id, sequence);
	SET_FIELD(packet, timestamp, time);
	if (output->clocks[sequence] != CLOCK_NOT_STARTED)
		SET_FIELD(packet, timestamp_clock_id, BUILTIN_CLOCK_BOOTTIME);
	size = pb__trace_packet__get_packed_size(packet);
	assert(PACKET_ROOM + size <= OUTPUT_SIZE);

	to = output_reserve(output, PACKET_ROOM + size);
	to = wire_varint(wire_tag(to, TRACE_PACKET, WIRE_BYTES), size);
	output->next = to + pb__trace_packet__pack(packet, to);
}

void output_sequence_start(struct output *output, enum sequence sequence, uint64_t time,
			   Pb__InternedData *interned, Pb__TracePacketDefaults *defaults)
{
	Pb__ClockSnapshot__Clock boot = PB__CLOCK_SNAPSHOT__CLOCK__INIT, own = boot;
	Pb__ClockSnapshot__Clock *clocks[] = { &boot, &own };
	Pb__ClockSnapshot snapshot = PB__CLOCK_SNAPSHOT__INIT;
	Pb__TracePacket start = PB__TRACE_PACKET__INIT;
	uint64_t *clock = &output->clocks[sequence];

	/* Perfetto refuses a snapshot in which a clock has gone back. */
	if (*clock == CLOCK_NOT_STARTED || *clock < time)
		*clock = time;
	boot.clock_id = BUILTIN_CLOCK_BOOTTIME;
	own.clock_id = SEQUENCE_CLOCK;
	boot.timestamp = own.timestamp = *clock;
	SET_FIELD(&own, is_incremental, true);
	snapshot.clocks = clocks;
	snapshot.n_clocks = ARRAY_SIZE(clocks);
	SET_FIELD(defaults, timestamp_clock_id, SEQUENCE_CLOCK);
	SET_FIELD(&start, sequence_flags, SEQ_INCREMENTAL_STATE_CLEARED);
	start.interned_data = interned;
	start.trace_packet_defaults = defaults;
	start.clock_snapshot = &snapshot;
	output_packet(output, sequence, time, &start);
}
