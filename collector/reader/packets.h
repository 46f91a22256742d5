/* SPDX-License-Identifier: MIT */
/* A trace file as a run of packets, whether it, or they, are compressed or not. */
#ifndef READER_PACKETS_H
#define READER_PACKETS_H

#include "base/text.h"

#define MAX_PACKET_SIZE ((size_t)32 << 20)

enum ending {
	ENDING_NOT_YET,
	ENDING_CLEAN,
	ENDING_CUT, /* in the middle of a packet */
	ENDING_DAMAGED,
	ENDING_REFUSED, /* and it has said why */
};

struct packets {
	const char *name; /* for messages */
	enum ending ending;
	uint64_t count;
	uint64_t position; /* in the file, once it has been unzipped */

	int fd;
	struct gzFile_s *unzipper;
	char *buffer;
	size_t room;
	struct text unread;
	char *inflated;
	size_t inflated_room;
	struct text inner;
};

/* "-" is standard input. It fails after saying why. Close it either way. */
int packets_open(struct packets *packets, const char *path);
void packets_close(struct packets *packets);
void packets_rewind(struct packets *packets);

/* The packet is a sound message, lent until the next call. */
bool packets_next(struct packets *packets, struct text *packet);

#endif
