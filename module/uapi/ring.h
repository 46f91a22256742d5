/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * /dev/ringside: how records reach the collector.
 *
 * ioctl  RS_IOC_TOKEN gives the token that RS_CMD_START needs. This open file
 *        then owns the capture, which ends when the file is closed.
 * mmap   The owner maps the heads, the tails and each CPU's ring. Only the
 *        tails can be written.
 * poll   For the owner, POLLIN: a ring is worth draining; POLLPRI: a snapshot
 *        is wanted; POLLHUP: recording has stopped. For anyone else, POLLPRI:
 *        the snapshot that they asked for is done; POLLHUP: the capture that
 *        existed when they opened the device is over.
 * pread  Describes the existing tasks as RS_TASK_FOUND and RS_RSS records,
 *        from the tid given as the offset upwards. Reading a command line waits
 *        for its process's memory, so RS_NO_COMMAND_LINES can be added to it.
 *
 * A ring is a power-of-two number of blocks. Heads and tails count bytes and
 * wrap at 2^32. Each block starts with a struct rs_block, which is all that is
 * needed to read the records after it:
 *
 *	| header | fields | text size, text, zeros to a word boundary |
 *	                    '--------- if the event has text --------'
 *
 * The 32-bit header holds the type and the nanoseconds since the last record.
 * The current task is the block's, until RS_SWITCH or RS_CONTEXT names another.
 * RS_CPU_STATE marks where recording, and each loss, begins and ends.
 *
 *	module				collector
 *	write the record		load-acquire head	(B)
 *	store-release head	(A)	read the record
 *	load-acquire tail	(D)	store-release tail	(C)
 *	reuse the block
 *
 * A pairs with B, so that only whole records are read. C pairs with D, so that
 * a block is not overwritten while it is being read.
 */
#ifndef RS_UAPI_RING_H
#define RS_UAPI_RING_H

#include <linux/ioctl.h>

#include "events.h"

#define RS_DEVICE_NAME "ringside"
#define RS_IOC_TOKEN _IOR('r', 0xe0, __u64)
#define RS_NO_COMMAND_LINES (1ll << 32)

#define RS_BLOCK_SIZE 4096u
#define RS_MIN_RING_SIZE (64u << 10)
#define RS_MAX_RING_SIZE (1u << 30)

/* Just short of the wrap, so that every capture puts it to the test. */
#define RS_FIRST_POSITION (-8 * RS_BLOCK_SIZE)

/* The offset only selects an area. Its alignment suits caches that alias. */
#define RS_AREA_SHIFT 20
#define RS_AREA_HEADS 0
#define RS_AREA_TAILS 1
#define RS_AREA_RING(cpu) (2 + (cpu))

/* The heads and the tails are arrays of these, a cache line for each CPU. */
struct rs_cursor {
	__u32 position;
	__u32 has_ring; /* in a head: set when the CPU first comes online */
	__u32 unused[14];
};

struct rs_block {
	__u32 position; /* the head when it was opened */
	__u32 last_identity; /* the offset of its last record of that tier, or 0 */
	struct rs_context context;
	struct rs_cpu_state state;
};

#define RS_TYPE_BITS 8
_Static_assert(RS_MAX_TYPES == 1 << RS_TYPE_BITS, "a header must hold any type");

#define RS_MAX_DELTA ((1u << (32 - RS_TYPE_BITS)) - 1)
#define RS_HEADER(type, delta) ((__u32)(delta) << RS_TYPE_BITS | (type))
#define RS_HEADER_TYPE(header) ((header) & ((1u << RS_TYPE_BITS) - 1))
#define RS_HEADER_DELTA(header) ((header) >> RS_TYPE_BITS)

/* The room that text takes, with its size and its padding. */
#define RS_TEXT_ROOM(size) (sizeof(__u32) + (((size) + 3) & ~3u))

#endif
