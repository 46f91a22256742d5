// SPDX-License-Identifier: MIT
/* Finds the packets of a trace file, and undoes both kinds of compression. */
#include "reader/packets.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#if WITH_ZLIB
#include <zlib.h>
#endif

#include "base/units.h"
#include "reader/fields.h"
#include "trace.numbers.h"

#define READ_SIZE ((size_t)128 << 10)
/* Each packet begins with this byte, and then its size as a varint. */
#define PACKET_TAG (TRACE_PACKET << 3 | WIRE_BYTES)
#define LONGEST_FRAMING (1 + WIRE_MAX_VARINT)
#define FOLLOW_PERIOD_US 200000
#define GZIP_MAGIC "\x1f\x8b"

/* Records the first reason to stop. Returns false, for its caller to return. */
static bool end(struct packets *packets, enum ending ending)
{
	if (!packets->ending)
		packets->ending = ending;
	return false;
}

/* Stops at a packet that is too large. @how is the verb for the message. */
static bool refuse_size(struct packets *packets, const char *how)
{
	pr_err("%s has a packet that %s more than the limit of %s.\nIt is damaged, or no trace: record it again.",
	       packets->name, how, format_size(MAX_PACKET_SIZE).text);
	return end(packets, ENDING_REFUSED);
}

#if WITH_ZLIB
/* Makes all further reads go through zlib. */
static int open_gzip(struct packets *packets)
{
	packets->gzip = gzdopen(dup(packets->fd), "rb");
	if (!packets->gzip)
		out_of_memory();
	return 0;
}

/* Inflates a compressed_packets field into ->inflated_unread. Returns false if it cannot. */
static bool inflate_packets(struct packets *packets, struct text deflated)
{
	z_stream stream = { .next_in = (Bytef *)deflated.start, .avail_in = (uInt)deflated.size };
	int status = inflateInit(&stream);

	while (status == Z_OK && stream.total_out <= MAX_PACKET_SIZE) {
		if (stream.total_out == packets->inflated_room) {
			const size_t room = MIN(2 * packets->inflated_room + READ_SIZE,
						MAX_PACKET_SIZE + 1);

			packets->inflated = xreallocarray(packets->inflated, packets->inflated_room,
							  room, 1);
			packets->inflated_room = room;
		}
		stream.next_out = (Bytef *)packets->inflated + stream.total_out;
		stream.avail_out = (uInt)(packets->inflated_room - stream.total_out);
		status = inflate(&stream, Z_NO_FLUSH);
	}
	inflateEnd(&stream);
	if (stream.total_out > MAX_PACKET_SIZE)
		return refuse_size(packets, "would inflate to");
	packets->inflated_unread = (struct text){ packets->inflated, stream.total_out };
	if (status != Z_STREAM_END)
		return end(packets, ENDING_DAMAGED);
	return true;
}
#else
static int open_gzip(struct packets *packets)
{
	return fail("%s is compressed, and this ringside was built without zlib.\n"
		    "Read it with one that was built with: make collector WITH_ZLIB=yes",
		    packets->name);
}

static bool inflate_packets(struct packets *packets, struct text deflated)
{
	open_gzip(packets);
	return end(packets, ENDING_REFUSED);
}

/* Without zlib, ->gzip stays NULL and these are never reached. */
#define gzread(file, to, size) (-1)
#define gzrewind(file) ((void)0)
#define gzclose(file) ((void)0)
#endif

void packets_close(struct packets *packets)
{
	if (packets->gzip)
		gzclose(packets->gzip);
	if (packets->fd >= 0)
		close(packets->fd);
	free(packets->buffer);
	free(packets->inflated);
}

void packets_rewind(struct packets *packets)
{
	if (packets->gzip)
		gzrewind(packets->gzip);
	else
		lseek(packets->fd, 0, SEEK_SET);
	packets->ending = ENDING_NOT_YET;
	packets->count = packets->position = 0;
	packets->unread.size = packets->inflated_unread.size = 0;
}

/* Reads until ->unread holds @size bytes. Returns false if the file ends first. */
static bool read_at_least(struct packets *packets, size_t size)
{
	struct text *unread = &packets->unread;

	if (unread->size >= size)
		return true;
	memmove(packets->buffer, unread->start, unread->size);
	if (size > packets->room) {
		packets->buffer = xreallocarray(packets->buffer, packets->room, size, 1);
		packets->room = size;
	}
	unread->start = packets->buffer;
	while (unread->size < size) {
		char *to = packets->buffer + unread->size;
		const size_t wanted = packets->room - unread->size;
		ssize_t got;

		if (packets->live)
			fflush(packets->live->output);
		if (packets->gzip)
			got = gzread(packets->gzip, to, (unsigned int)wanted);
		else
			got = read(packets->fd, to, wanted);
		if (got < 0)
			return end(packets, ENDING_DAMAGED);
		if (!got && !packets->awaits_growth)
			return false;
		if (!got)
			usleep(FOLLOW_PERIOD_US);
		unread->size += (size_t)got;
	}
	return true;
}

/* Reads the next packet of the file itself. */
static bool next_in_file(struct packets *packets, struct text *packet)
{
	size_t framing;
	uint64_t size;

	read_at_least(packets, LONGEST_FRAMING);
	*packet = packets->unread;
	if (!packet->size)
		return end(packets, ENDING_CLEAN);
	if (packet->start[0] != PACKET_TAG)
		return end(packets, ENDING_DAMAGED);
	text_skip(packet, 1);
	if (!take_varint(packet, &size)) {
		if (packet->size < WIRE_MAX_VARINT)
			return end(packets, ENDING_TRUNCATED);
		return end(packets, ENDING_DAMAGED);
	}
	if (size > MAX_PACKET_SIZE) {
		/* If the very first packet is absurd, the file is no trace at all. */
		if (!packets->count)
			return end(packets, ENDING_DAMAGED);
		return refuse_size(packets, "is");
	}

	framing = packets->unread.size - packet->size;
	if (!read_at_least(packets, framing + (size_t)size))
		return end(packets, ENDING_TRUNCATED);
	*packet = (struct text){ packets->unread.start + framing, (size_t)size };
	text_skip(&packets->unread, framing + packet->size);
	packets->position += framing + packet->size;
	return true;
}

/* Copies what has been read, and then the rest of the input, to @fd. Returns 0, or -1 with errno. */
static int copy_input(struct packets *packets, int fd)
{
	/* Input that is no trace, such as /dev/zero, might never end. */
	const bool may_be_trace = packets->buffer[0] == PACKET_TAG ||
				  packets->buffer[0] == GZIP_MAGIC[0];
	ssize_t size = (ssize_t)packets->unread.size;

	packets->unread.size = 0;
	do {
		errno = ENOSPC; /* A short write sets no errno. */
		if (write(fd, packets->buffer, (size_t)size) != size)
			return -1;
		if (size && !may_be_trace)
			return 0;
		size = read(packets->fd, packets->buffer, packets->room);
	} while (size > 0);
	return (int)size;
}

/* Replaces a pipe with a temporary copy, because the reader makes two passes. */
static int spool(struct packets *packets)
{
	const char *folder = getenv("TMPDIR");
	int fd, result = 0;
	char *path;

	if (!folder || !*folder)
		folder = "/tmp";
	path = xasprintf("%s/ringside-XXXXXX", folder);
	fd = mkostemp(path, O_CLOEXEC);
	if (fd < 0 || unlink(path) || copy_input(packets, fd) || lseek(fd, 0, SEEK_SET))
		result = fail(
			"cannot keep a copy of %s: %s.\nGive a file, or set TMPDIR to a folder with room.",
			packets->name, strerror(errno));
	free(path);
	close(packets->fd);
	packets->fd = fd;
	return result;
}

int packets_fail_to_open(const char *path)
{
	const char *remedy = "Give the path of a trace, such as trace.pftrace.";

	if (errno == EACCES)
		remedy = "A trace is private to whoever recorded it. Try sudo.";
	return fail("cannot read %s: %s.\n%s", path, strerror(errno), remedy);
}

/* Returns whether the first packet is our header, and has the field @number. It stays unread. */
static bool header_has(struct packets *packets, uint32_t number)
{
	struct text packet = { 0 };
	bool result = false;

	if (!next_in_file(packets, &packet))
		packet.size = 0;
	for_each_field(field, packet)
		if (field.number == TRACE_PACKET_RINGSIDE)
			for_each_field(inner, field.bytes)
				result |= inner.number == number;
	packets->unread = (struct text){ packets->buffer,
					 (size_t)packets->position + packets->unread.size };
	packets->position = 0;
	packets->ending = ENDING_NOT_YET;
	return result;
}

int packets_open(struct packets *packets, const char *path, const struct live_options *live)
{
	char magic[sizeof(GZIP_MAGIC) - 1];
	struct stat status;

	*packets = (struct packets){
		.name = path,
		.buffer = xcalloc(READ_SIZE, 1),
		.room = READ_SIZE,
	};
	packets->unread.start = packets->buffer;
	if (!strcmp(path, "-")) {
		packets->name = "standard input";
		packets->fd = dup(STDIN_FILENO);
	} else {
		packets->fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	}
	if (packets->fd < 0 || fstat(packets->fd, &status))
		return packets_fail_to_open(path);
	if (S_ISDIR(status.st_mode))
		return fail(
			"%s is a folder, and not a trace.\nIf it is LTTng's, first run: ringside import %s -o trace.pftrace",
			path, path);
	if (live && live->follows) {
		packets->awaits_growth = S_ISREG(status.st_mode);
		if (header_has(packets, RINGSIDE_FORMAT_VERSION)) {
			packets->live = live;
			return 0;
		}
		packets->awaits_growth = false;
	}
	if (S_ISREG(status.st_mode)) {
		if (packets->unread.size)
			packets_rewind(packets);
	} else if (header_has(packets, RINGSIDE_IS_LIVE) && live) {
		packets->live = live;
		return 0;
	} else if (spool(packets)) {
		return -1;
	}
	if (pread(packets->fd, magic, sizeof(magic), 0) == sizeof(magic) &&
	    !memcmp(magic, GZIP_MAGIC, sizeof(magic)))
		return open_gzip(packets);
	return 0;
}

/* Reads the next of the packets that inflate_packets() has produced. */
static bool next_inflated(struct packets *packets, struct text *packet)
{
	struct field field = { .rest = packets->inflated_unread };

	if (!field_next(&field) || field.number != TRACE_PACKET)
		return end(packets, ENDING_DAMAGED);
	packets->inflated_unread = field.rest;
	*packet = field.bytes;
	return true;
}

bool packets_next(struct packets *packets, struct text *packet)
{
	while (!packets->ending) {
		const bool is_inflated = packets->inflated_unread.size;
		struct text deflated = { 0 };
		struct field field;

		if (is_inflated && !next_inflated(packets, packet))
			break;
		if (!is_inflated && !next_in_file(packets, packet))
			break;
		for (field.rest = *packet; field_next(&field);) {
			if (field.number == TRACE_PACKET_COMPRESSED_PACKETS)
				deflated = field.bytes;
			if (field.number == TRACE_PACKET_ZSTD_COMPRESSED_PACKETS &&
			    packets->count) {
				pr_err("%s is compressed with zstd, which ringside cannot read.\n"
				       "Record it with deflate, or without compression.",
				       packets->name);
				return end(packets, ENDING_REFUSED);
			}
		}
		/* Compressed packets do not nest. */
		if (field.rest.size || (deflated.size && is_inflated))
			return end(packets, ENDING_DAMAGED);
		packets->count++;
		if (!deflated.size)
			return true;
		inflate_packets(packets, deflated);
	}
	return false;
}
