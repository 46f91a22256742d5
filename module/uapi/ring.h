/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * /dev/ringside: how records reach the collector. control.h says how a capture is started.
 *
 *	ioctl	RS_IOC_TOKEN gives the token that names this open file in netlink
 *		commands. The file whose token is given to RS_CMD_START owns the
 *		new capture, which ends when that file is closed.
 *	mmap	The owner maps the heads, the tails and each CPU's ring, each whole
 *		and with MAP_SHARED. Only the tails can be written.
 *	poll	For the owner:
 *		  POLLIN   a ring is full enough to be worth draining
 *		  POLLPRI  someone has asked for a snapshot
 *		  POLLHUP  recording has stopped
 *		For any other file:
 *		  POLLPRI  the snapshot that it asked for is done
 *		  POLLHUP  the capture that it asked to stop, or for a snapshot, has ended
 *	pread	Describes the existing tasks as RS_TASK_FOUND, RS_RSS and
 *		RS_TASK_BLOCKED records. The offset is the lowest tid to describe. It
 *		never waits for those tasks, but needs a kernel worker to read their
 *		command lines. Add RS_NO_COMMAND_LINES to the offset to leave those out.
 *		From the offset RS_BLACK_BOX on, it reads the oldest bank that the black
 *		box holds for saving, if there is one. See blackbox.h.
 *
 * Each CPU has a ring, which is a power-of-two number of blocks. The module moves its head
 * and the collector its tail. Both count bytes, and wrap at 2^32. A block starts with a
 * struct rs_block, which is all that is needed to read the records after it. No record
 * crosses the end of a block; RS_BLOCK_END marks any room that is left. A record is:
 *
 *	| header | fields | text size, text, zeros to a word boundary |
 *	                    '--------- if the event has text --------'
 *
 * The 32-bit header holds the type and the nanoseconds since the previous record. A record
 * does not name the current task: that is the one in the block's header, until RS_SWITCH or
 * RS_CONTEXT names another.
 *
 * A ring that is nearly full drops new records, the lowest enum rs_tier first, and counts
 * them. RS_CPU_STATE marks where recording, and each such gap, begins and ends.
 *
 *	module				collector
 *	write the record		load-acquire head	(B)
 *	store-release head	(A)	read the record
 *	load-acquire tail	(D)	store-release tail	(C)
 *	reuse the block
 *
 * A pairs with B, so that only whole records are read. C pairs with D, so that a block is
 * not overwritten while it is being read.
 */
#ifndef RS_UAPI_RING_H
#define RS_UAPI_RING_H

#include <linux/ioctl.h>

#include "events.h"

#define RS_DEVICE_NAME "ringside"
#define RS_IOC_TOKEN _IOR('r', 0xe0, __u64)
#define RS_NO_COMMAND_LINES (1ll << 32)
#define RS_BLACK_BOX (1ll << 33)

#define RS_BLOCK_SIZE 4096u
#define RS_MIN_RING_SIZE (64u << 10)
#define RS_MAX_RING_SIZE (1u << 30)

/* Heads and tails start just short of 2^32, so that every capture tests the wrap. */
#define RS_FIRST_POSITION (-8 * RS_BLOCK_SIZE)

/*
 * An mmap offset is an area's number, shifted left by RS_AREA_SHIFT. The shift is large
 * enough for the alignment that aliasing caches need.
 */
#define RS_AREA_SHIFT 20
#define RS_AREA_HEADS 0
#define RS_AREA_TAILS 1
#define RS_AREA_RING(cpu) (2 + (cpu))

/* The heads and the tails are arrays of these, a cache line for each CPU. */
struct rs_cursor {
	__u32 position; /* in bytes */
	__u32 has_ring; /* in a head: set when the CPU first comes online */
	/* In CPU 0's tail: how much of the capture a flight recorder no longer holds. It wraps. */
	__u32 forgotten_ms;
	__u32 unused[13];
};

/* The header of a block: what a reader would know had it read all the blocks before. */
struct rs_block {
	__u32 position; /* of this block; another value shows that it was overwritten */
	__u32 last_identity; /* the offset of its last RS_TIER_IDENTITY record, or 0 */
	struct rs_context context;
	struct rs_cpu_state state;
};

/* A record's header. After a pause longer than RS_MAX_DELTA, an RS_CONTEXT gives the time. */
#define RS_TYPE_BITS 8
_Static_assert(RS_MAX_TYPES == 1 << RS_TYPE_BITS, "a header must hold any type");

#define RS_MAX_DELTA ((1u << (32 - RS_TYPE_BITS)) - 1)
#define RS_HEADER(type, delta) ((__u32)(delta) << RS_TYPE_BITS | (type))
#define RS_HEADER_TYPE(header) ((header) & ((1u << RS_TYPE_BITS) - 1))
#define RS_HEADER_DELTA(header) ((header) >> RS_TYPE_BITS)

/* The bytes that text of @size bytes takes in a record, with its size word and its padding. */
#define RS_TEXT_ROOM(size) (sizeof(__u32) + (((size) + 3) & ~3u))

#endif
