/* SPDX-License-Identifier: MIT */
/* Reads a trace file packet by packet. The file may be gzipped, and its packets deflated. */
#ifndef READER_PACKETS_H
#define READER_PACKETS_H

#include <stdio.h>

#include "base/text.h"

#define MAX_PACKET_SIZE ((size_t)32 << 20)

/* Why there are no more packets. */
enum ending {
	ENDING_NOT_YET,
	ENDING_CLEAN,
	ENDING_TRUNCATED, /* The file stops in the middle of a packet. */
	ENDING_DAMAGED,
	ENDING_REFUSED, /* A packet is one that we cannot take. An error has been printed. */
};

/* For reading a trace while it is being recorded. */
struct live_options {
	bool follows; /* At the end of a file, wait for more. */
	FILE *output; /* It is flushed before each wait. */
};

struct packets {
	const char *name; /* of the file, for messages */
	enum ending ending;
	uint64_t count; /* of the packets read so far */
	uint64_t position; /* in the file's bytes, after gunzip */

	const struct live_options
		*live; /* NULL unless the trace is read as it comes, and only once */
	bool awaits_growth; /* It is a file that is being followed. */

	int fd;
	struct gzFile_s *gzip; /* NULL unless the whole file is gzipped */
	char *buffer;
	size_t room; /* the size of ->buffer */
	struct text unread; /* within ->buffer */

	/* The packets that were inside the last compressed_packets field. */
	char *inflated;
	size_t inflated_room;
	struct text inflated_unread;
};

/*
 * Opens @path, or standard input if that is "-". Returns 0, or -1 after printing an error.
 * Call packets_close() either way. With @live, which may be NULL, a recording in a pipe or in a
 * followed file is read as it comes.
 */
int packets_open(struct packets *packets, const char *path, const struct live_options *live);
void packets_close(struct packets *packets);

/* Says, from errno, why the trace @path cannot be read. Returns -1. */
int packets_fail_to_open(const char *path);

/* Returns whether any of the next packet has been read already. */
static inline bool packets_has_unread(const struct packets *packets)
{
	return packets->unread.size || packets->inflated_unread.size;
}

/* Goes back to the first packet. */
void packets_rewind(struct packets *packets);

/*
 * Reads the next TracePacket, whose own fields are well formed. It is valid until the next call.
 * Returns false, with ->ending set, if there is none.
 */
bool packets_next(struct packets *packets, struct text *packet);

#endif
