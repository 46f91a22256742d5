// SPDX-License-Identifier: MIT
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
#include "perfetto/field_numbers.h"
#include "reader/fields.h"

#define READ_SIZE ((size_t)128 << 10)
#define PACKET_TAG (TRACE_PACKET << 3 | WIRE_BYTES)
#define LONGEST_FRAMING (1 + WIRE_MAX_VARINT)

static bool end(struct packets *packets, enum ending ending)
{
	if (!packets->ending)
		packets->ending = ending;
	return false;
}

static bool refuse_size(struct packets *packets, const char *how)
{
	pr_err("%s has a packet that %s more than the limit of %s.\nIt is damaged, or no trace: record it again.",
	       packets->name, how, format_size(MAX_PACKET_SIZE).text);
	return end(packets, ENDING_REFUSED);
}

#if WITH_ZLIB
static int start_unzipping(struct packets *packets)
{
	packets->unzipper = gzdopen(dup(packets->fd), "rb");
	if (!packets->unzipper)
		out_of_memory();
	return 0;
}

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
	packets->inner = (struct text){ packets->inflated, stream.total_out };
	return status == Z_STREAM_END || end(packets, ENDING_DAMAGED);
}
#else
static int start_unzipping(struct packets *packets)
{
	return fail("%s is compressed, and this ringside was built without zlib.\n"
		    "Read it with one that was built with: make collector WITH_ZLIB=yes",
		    packets->name);
}

static bool inflate_packets(struct packets *packets, struct text deflated)
{
	start_unzipping(packets);
	return end(packets, ENDING_REFUSED);
}

#define gzread(file, to, size) (-1)
#define gzrewind(file) ((void)0)
#define gzclose(file) ((void)0)
#endif

/* The file is read twice, which a pipe does not allow. */
static int spool(struct packets *packets)
{
	const char *folder = getenv("TMPDIR");
	char *path = xasprintf("%s/ringside-XXXXXX", folder && *folder ? folder : "/tmp");
	const int fd = mkostemp(path, O_CLOEXEC);
	ssize_t size = fd < 0 || unlink(path) ? -1 : 1;

	free(path);
	for (bool is_first = true;
	     size > 0 && (size = read(packets->fd, packets->buffer, packets->room)) > 0;
	     is_first = false) {
		errno = ENOSPC;
		if (write(fd, packets->buffer, (size_t)size) != size)
			size = -1;
		/* What is no trace may have no end. */
		else if (is_first && packets->buffer[0] != PACKET_TAG &&
			 packets->buffer[0] != '\x1f')
			size = 0;
	}
	if (size < 0)
		pr_err("cannot keep a copy of %s: %s.\nGive a file, or set TMPDIR to a folder with room.",
		       packets->name, strerror(errno));
	close(packets->fd);
	packets->fd = fd;
	return size < 0 || lseek(fd, 0, SEEK_SET) ? -1 : 0;
}

int packets_open(struct packets *packets, const char *path)
{
	const bool is_piped = !strcmp(path, "-");
	struct stat status;
	char magic[2];

	*packets = (struct packets){
		.name = is_piped ? "standard input" : path,
		.fd = is_piped ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY),
		.buffer = xcalloc(READ_SIZE, 1),
		.room = READ_SIZE,
	};
	packets->unread.start = packets->buffer;
	if (packets->fd < 0 || fstat(packets->fd, &status))
		return fail("cannot read %s: %s.\n%s", path, strerror(errno),
			    errno == EACCES ?
				    "A trace is private to whoever recorded it. Try sudo." :
				    "Give the path of a trace, such as trace.pftrace.");
	if (S_ISDIR(status.st_mode))
		return fail(
			"%s is a folder, and not a trace.\nIf it is LTTng's, first run: ringside import %s -o trace.pftrace",
			path, path);
	if (!S_ISREG(status.st_mode) && spool(packets))
		return -1;
	if (pread(packets->fd, magic, sizeof(magic), 0) == sizeof(magic) &&
	    !memcmp(magic, "\x1f\x8b", sizeof(magic)))
		return start_unzipping(packets);
	return 0;
}

void packets_close(struct packets *packets)
{
	if (packets->unzipper)
		gzclose(packets->unzipper);
	if (packets->fd >= 0)
		close(packets->fd);
	free(packets->buffer);
	free(packets->inflated);
}

void packets_rewind(struct packets *packets)
{
	if (packets->unzipper)
		gzrewind(packets->unzipper);
	else
		lseek(packets->fd, 0, SEEK_SET);
	packets->ending = ENDING_NOT_YET;
	packets->count = packets->position = 0;
	packets->unread.size = packets->inner.size = 0;
}

/* Returns false if the file ends first. */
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
		const ssize_t got = packets->unzipper ?
					    gzread(packets->unzipper, to, (unsigned int)wanted) :
					    read(packets->fd, to, wanted);

		if (got <= 0)
			return got ? end(packets, ENDING_DAMAGED) : false;
		unread->size += (size_t)got;
	}
	return true;
}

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
	if (!take_varint(packet, &size))
		return end(packets, packet->size < WIRE_MAX_VARINT ? ENDING_CUT : ENDING_DAMAGED);
	if (size > MAX_PACKET_SIZE)
		return packets->count ? refuse_size(packets, "is") : end(packets, ENDING_DAMAGED);

	framing = packets->unread.size - packet->size;
	if (!read_at_least(packets, framing + (size_t)size))
		return end(packets, ENDING_CUT);
	*packet = (struct text){ packets->unread.start + framing, (size_t)size };
	text_skip(&packets->unread, framing + packet->size);
	packets->position += framing + packet->size;
	return true;
}

static bool next_inflated(struct packets *packets, struct text *packet)
{
	struct field field = { .rest = packets->inner };

	if (!field_next(&field) || field.number != TRACE_PACKET)
		return end(packets, ENDING_DAMAGED);
	packets->inner = field.rest;
	*packet = field.bytes;
	return true;
}

bool packets_next(struct packets *packets, struct text *packet)
{
	while (!packets->ending) {
		const bool is_inner = packets->inner.size;
		struct text deflated = { 0 };
		struct field field;

		if (!(is_inner ? next_inflated : next_in_file)(packets, packet))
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
		if (field.rest.size || (deflated.size && is_inner))
			return end(packets, ENDING_DAMAGED);
		packets->count++;
		if (!deflated.size)
			return true;
		inflate_packets(packets, deflated);
	}
	return false;
}
