// SPDX-License-Identifier: MIT
#include "perfetto/output.h"

#include <assert.h>
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>
#if WITH_ZLIB
#include <zlib.h>
#endif

#include "perfetto/wire.h"

#define FRAME_ROOM ((size_t)16)
#define DEFLATE_LEVEL 2 /* as fast as 1, and a few percent smaller */

void output_init(struct output *output, int fd)
{
	*output = (struct output){ .fd = fd, .buffer = xcalloc(OUTPUT_SIZE, 1) };
	output->next = output->buffer;
	output->end = output->buffer + OUTPUT_SIZE;
}

static void write_all(struct output *output, const uint8_t *data, size_t size)
{
	while (size && !output->error) {
		const ssize_t done = write(output->fd, data, size);

		if (done >= 0) {
			data += done;
			size -= (size_t)done;
			output->written += (uint64_t)done;
		} else if (errno == EAGAIN) {
			poll(&(struct pollfd){ .fd = output->fd, .events = POLLOUT }, 1, -1);
		} else if (errno != EINTR) {
			output->error = errno;
		}
	}
}

#if WITH_ZLIB
static void start_deflater(struct output *output)
{
	output->deflater = xcalloc(1, sizeof(*output->deflater));
	if (deflateInit(output->deflater, DEFLATE_LEVEL) != Z_OK)
		out_of_memory();
	output->deflated = xcalloc(FRAME_ROOM + deflateBound(output->deflater, OUTPUT_SIZE), 1);
}

static void end_deflater(struct output *output)
{
	if (output->deflater)
		deflateEnd(output->deflater);
	free(output->deflater);
	free(output->deflated);
	output->deflater = NULL;
	output->deflated = NULL;
}

static void write_deflated(struct output *output, size_t size)
{
	uint8_t frame[FRAME_ROOM], field[FRAME_ROOM], *start = output->deflated + FRAME_ROOM;
	z_stream *stream = output->deflater;
	size_t field_size, frame_size;

	deflateReset(stream);
	stream->next_in = output->buffer;
	stream->avail_in = (uInt)size;
	stream->next_out = start;
	stream->avail_out = (uInt)deflateBound(stream, OUTPUT_SIZE);
	deflate(stream, Z_FINISH);

	field_size =
		(size_t)(wire_varint(wire_tag(field, TRACE_PACKET_COMPRESSED_PACKETS, WIRE_BYTES),
				     stream->total_out) -
			 field);
	frame_size = (size_t)(wire_varint(wire_tag(frame, TRACE_PACKET, WIRE_BYTES),
					  field_size + stream->total_out) -
			      frame);
	start = memcpy(start - field_size, field, field_size);
	start = memcpy(start - frame_size, frame, frame_size);
	write_all(output, start, (size_t)(stream->next_out - start));
}
#else
/* There is never a deflater: the command line has refused --compress. */
#define start_deflater(output) abort()
#define end_deflater(output) ((void)0)
#define write_deflated(output, size) abort()
#endif

void output_destroy(struct output *output)
{
	end_deflater(output);
	free(output->buffer);
}

void output_compress(struct output *output, bool compress)
{
	if (compress == (output->deflater != NULL))
		return;
	output_flush(output);
	if (compress)
		start_deflater(output);
	else
		end_deflater(output);
}

void output_flush(struct output *output)
{
	const size_t size = (size_t)(output->next - output->buffer);

	if (size && output->deflater)
		write_deflated(output, size);
	else
		write_all(output, output->buffer, size);
	output->next = output->buffer;
}

struct list_packet list_packet_begin(struct output *output, uint64_t time, uint32_t field,
				     uint32_t list, size_t size)
{
	struct list_packet entry;
	uint8_t *to;

	assert(2 * FRAME_ROOM + size <= OUTPUT_SIZE);
	entry.packet = wire_open(output_reserve(output, 2 * FRAME_ROOM + size), TRACE_PACKET);
	to = wire_time(entry.packet, TRACE_PACKET_TIMESTAMP, time);
	entry.list = wire_open(
		wire_small(to, TRACE_PACKET_TRUSTED_PACKET_SEQUENCE_ID, SEQUENCE_RECORDED), field);
	entry.fields = wire_open(entry.list, list);
	return entry;
}

void list_packet_end(struct output *output, const struct list_packet *entry, uint8_t *to)
{
	output->next = wire_close_both(entry->packet, entry->list, wire_close(entry->fields, to));
}

void output_packet(struct output *output, enum sequence sequence, uint64_t time,
		   Pb__TracePacket *packet)
{
	size_t size;
	uint8_t *to;

	SET_FIELD(packet, trusted_packet_sequence_id, sequence);
	SET_FIELD(packet, timestamp, time);
	size = pb__trace_packet__get_packed_size(packet);
	assert(FRAME_ROOM + size <= OUTPUT_SIZE);

	to = output_reserve(output, FRAME_ROOM + size);
	to = wire_varint(wire_tag(to, TRACE_PACKET, WIRE_BYTES), size);
	output->next = to + pb__trace_packet__pack(packet, to);
}
