/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The breakpoints of one user probe, for RS_CMD_PROBE.
 *
 * A uretprobe would replace the return address on the program's stack, which breaks exceptions,
 * longjmp() and Go. So the collector finds the instructions by which a call can end, and each of
 * those gets a plain uprobe.
 */
#ifndef RS_UAPI_SITES_H
#define RS_UAPI_SITES_H

#include <linux/types.h>

#define RS_MAX_SITES 64

#define RS_PC 0xfe /* the address of the site itself */
#define RS_NO_REGISTER 0xff

/* The value base + (index << shift) + displacement, or the word at that address. */
struct rs_operand {
	__s32 displacement;
	__u8 base; /* a register's DWARF number, RS_PC or RS_NO_REGISTER */
	__u8 index; /* likewise */
	__u8 shift;
	__u8 is_in_memory;
};

/* What a site records. A function's first instruction may also be its last. */
enum rs_site_role {
	RS_SITE_CALL = 1,
	RS_SITE_INSTANT = 2, /* a call whose end has no site */
	RS_SITE_INSIDE = 4, /* an instant that is no call, and so has no arguments or caller */
	RS_SITE_RETURN = 8,
	RS_SITE_JUMP = 16, /* ends the call without a result, unless it jumps to followed code */
	RS_SITE_RESUME = 32, /* in a caller: a call that returns here need not end at a jump */
	RS_SITE_STATIC = 64, /* a probe that the program itself has, with a struct rs_static_site */

	/* These qualify the first site. */
	RS_SITE_NO_STACK = 128,
	/* The function stores a word through its first argument and returns 0, as posix_memalign(). */
	RS_SITE_OUTPUT = 256,
};

struct rs_site {
	__aligned_u64 offset; /* in the file */
	__u32 roles;
	struct rs_operand target; /* of RS_SITE_JUMP */
	/* The code in which the call goes on, and in which its end has sites. */
	struct rs_code_range {
		__s32 start; /* from this site */
		__u32 size;
	} followed[2];
	__u32 padding;
};

#define RS_MAX_STATIC_ARGS 12

/* What a USDT probe's note says of its site. */
struct rs_static_site {
	__aligned_u64
		semaphore; /* the offset in the file of a count that the kernel raises, or 0 */
	__u32 argument_count;
	__u32 padding;
	struct rs_static_argument {
		struct rs_operand operand;
		__u16 size; /* in bytes; 0 if it cannot be read */
		__u16 is_signed;
	} arguments[RS_MAX_STATIC_ARGS];
};

#endif
