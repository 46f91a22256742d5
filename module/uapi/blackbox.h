/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The black box's memory. Unlike the other headers here, this is a stored format: a later ringside
 * must read what an earlier one wrote. It is in the byte order of the CPU.
 *
 * The memory is two banks of equal size, so that one can record while the other holds a crash. A
 * bank is made of blocks of RS_BLOCK_SIZE bytes:
 *
 *	| header | crash | names ... | CPU 0's ring ... | CPU 1's ring ... | header again |
 *
 * A ring's block is as in ring.h, but for its first two words, which are its seals. The records
 * are those of events.h, by the numbers and sizes that the header lists. So an event may be added
 * or renumbered, and a struct may grow at its end. Any other change to a struct, or a change of an
 * event's name, needs a new RS_BOX_VERSION and a migration.
 *
 * Each block names the tasks that it mentions, and has its own checksum. That begins as
 * rs_box_seed(), and takes in the block's header from its third word on and then each record, by
 * rs_box_mix() and padded with zeros to 64 bits. After each, its upper half is stored in one of the
 * seals, in turn. So a record counts only once it is whole, and the one before it stays sealed
 * until then. A full block ends with a sealed RS_BLOCK_END.
 */
#ifndef RS_UAPI_BLACKBOX_H
#define RS_UAPI_BLACKBOX_H

#include "ring.h"

#define RS_BOX_MAGIC 0x584f42474e495252ull /* "RRINGBOX" on a little-endian CPU */
#define RS_BOX_VERSION 1
#define RS_BOX_BANKS 2
#define RS_MIN_BOX_SIZE (256u << 10)
#define RS_MAX_BOX_SIZE (256u << 20)

/* Places in a bank, in blocks. */
#define RS_BOX_HEADER_BLOCKS 2
#define RS_BOX_CRASH_BLOCK 2
#define RS_BOX_NAMES_BLOCK 3

/* The values are far apart, so that no flipped bit turns one into another. */
enum rs_box_state {
	RS_BOX_RECORDING = 0x1e2d3c4b, /* if it is found so, the board was reset */
	RS_BOX_OOPSED = 0x5a697887,
	RS_BOX_PANICKED = 0x2bd4e196,
	RS_BOX_FREE = 0x47b8c3f0, /* the shutdown was clean, or the bank has been saved */
};

/* A record's type, as the module that wrote the bank had it. */
struct rs_box_type {
	__u8 size; /* of its fields */
	__u8 has_text;
	__u8 is_chosen;
	char name[29]; /* "" if there is no such type */
};

#define RS_BOX_TYPES 240

struct rs_box_header {
	/* Every version has these, in a header of the same size and with the same checksum. */
	rs_u64 magic;
	__u32 state; /* an enum rs_box_state */
	__u32 checksum; /* of all that follows */
	__u32 version;
	__u32 serial; /* the bank that was begun later has the higher one */

	rs_u64 seed; /* random, so that no block of an earlier use passes for this one's */
	__u32 bank_blocks;
	__u32 name_blocks;
	__u32 ring_blocks; /* in each ring */
	__u32 ring_count; /* the CPUs' numbers are below this */
	char boot_id[40]; /* "" if it is not known */
	char host[72];
	char release[72];
	char kernel_version[72];
	char machine[72];
	__u8 unused[136];
	struct rs_box_type types[RS_BOX_TYPES];
};

_Static_assert(sizeof(struct rs_box_header) == RS_BOX_HEADER_BLOCKS * RS_BLOCK_SIZE, "its size");
_Static_assert(RS_TYPES <= RS_BOX_TYPES, "the header must list every type");

/* The first oops or panic. */
struct rs_box_crash {
	__u32 checksum; /* of all that follows, from the header's seed */
	__u32 is_oops;
	rs_u64 time;
	rs_s64 realtime_offset; /* as in struct rs_box_clocks */
	__u32 cpu;
	__u32 tid;
	char message[480];
	char stack[3584]; /* a line for each function, the innermost first */
};

_Static_assert(sizeof(struct rs_box_crash) == RS_BLOCK_SIZE, "its size");

/* What the key of a name is. */
enum rs_box_name_kind {
	RS_BOX_FUNCTION = 1, /* an address */
	RS_BOX_DISK, /* an rs_disk's id, with its dev in the upper half */
	RS_BOX_SYSCALL, /* an rs_syscall's call */
};

/* These follow each other among the names. A later one replaces an earlier with the same key. */
struct rs_box_name {
	__u32 checksum; /* of all that follows, from the header's seed */
	__u16 kind;
	__u16 size; /* of the whole, a multiple of 8 */
	rs_u64 key;
	char text[]; /* with a NUL */
};

#define RS_MAX_BOX_NAME 256 /* with its NUL */

/* Both seals of a block that holds nothing. A boot loader is more likely to leave zeros. */
#define RS_BOX_EMPTY 0x6d7e9ba5

/* The types of the records that only a black box has. Their time deltas are 0. */
#define RS_BOX_TASK 0xf0 /* struct rs_box_task */
#define RS_BOX_CLOCKS 0xf1 /* struct rs_box_clocks */

/* This follows the first record in its block that mentions the task, or a new priority of it. */
struct rs_box_task {
	struct rs_task task;
	__s16 prio;
	__u16 policy;
};

/* What must be added to a record's time to get that on another clock. */
struct rs_box_clocks {
	rs_u64 time; /* when they were read */
	rs_s64 realtime_offset;
	rs_s64 monotonic_offset;
};

static inline __u64 rs_box_mix(__u64 sum, __u64 word)
{
	return (sum ^ word) * 0x9e3779b97f4a7c15ull;
}

/* Returns the sum with which a ring's block begins. @block counts from the bank's start. */
static inline __u64 rs_box_seed(__u64 seed, __u32 block)
{
	return rs_box_mix(seed, block);
}

/* Returns the checksum of @size bytes, which is a multiple of 4. */
static inline __u32 rs_box_checksum(__u64 sum, const void *bytes, __u32 size)
{
	for (const __u32 *word = bytes; size; size -= sizeof(*word))
		sum = rs_box_mix(sum, *word++);
	return sum >> 32;
}

/* Returns the checksum that belongs at @checksum, which covers the rest of an object up to @end. */
static inline __u32 rs_box_checksum_of_rest(__u64 seed, const __u32 *checksum, const void *end)
{
	return rs_box_checksum(seed, checksum + 1,
			       (const char *)end - (const char *)(checksum + 1));
}

static inline int rs_box_header_is_sound(const struct rs_box_header *header)
{
	return header->magic == RS_BOX_MAGIC &&
	       header->checksum == rs_box_checksum_of_rest(1, &header->checksum, header + 1);
}

#endif
