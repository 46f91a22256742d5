// SPDX-License-Identifier: MIT
#include "perfetto/output.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>
#if WITH_ZLIB
#include <zlib.h>
#endif

#include "base/pages.h"

/* This is room for the tag and size that come before a nested message. */
#define FRAME_ROOM ((size_t)16)
/* This is Perfetto's own. Level 2 takes half the time, for up to a quarter more bytes. */
#define DEFLATE_LEVEL 6

void output_init(struct output *output, int fd)
{
	*output = (struct output){ .fd = fd, .buffer = xcalloc(OUTPUT_SIZE, 1) };
	output->next = output->buffer;
	output->end = output->buffer + OUTPUT_SIZE;
	for (size_t i = 0; i < ARRAY_SIZE(output->clocks); i++)
		output->clocks[i] = CLOCK_NOT_STARTED;
}

/* Writes all of @data, and waits if the file is non-blocking. After an error it writes nothing. */
static void write_all(struct output *output, const uint8_t *data, size_t size)
{
	while (size && !output->error) {
		const ssize_t done = write(output->fd, data, size);

		if (done >= 0) {
			data += done;
			size -= (size_t)done;
			output->written += (uint64_t)done;
			pages_count((size_t)done);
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

/* Puts a tag and a size in front of the bytes from @start to @end. Returns the new start. */
static uint8_t *prepend_field(uint8_t *start, const uint8_t *end, uint32_t field)
{
	uint8_t prefix[FRAME_ROOM];
	uint8_t *to = wire_tag(prefix, field, WIRE_BYTES);
	const size_t size = (size_t)(wire_varint(to, (size_t)(end - start)) - prefix);

	return memcpy(start - size, prefix, size);
}

/* Writes the buffer's first @size bytes as one packet of compressed_packets. */
static void write_deflated(struct output *output, size_t size)
{
	uint8_t *start = output->deflated + FRAME_ROOM;
	z_stream *stream = output->deflater;

	deflateReset(stream);
	stream->next_in = output->buffer;
	stream->avail_in = (uInt)size;
	stream->next_out = start;
	stream->avail_out = (uInt)deflateBound(stream, OUTPUT_SIZE);
	deflate(stream, Z_FINISH);

	start = prepend_field(start, stream->next_out, TRACE_PACKET_COMPRESSED_PACKETS);
	start = prepend_field(start, stream->next_out, TRACE_PACKET);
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
