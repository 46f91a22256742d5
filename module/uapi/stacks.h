/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What RS_CMD_STACKS can ask for, and how each ABI calls a function. */
#ifndef RS_UAPI_STACKS_H
#define RS_UAPI_STACKS_H

#include "syscalls.h"

#define RS_MAX_KERNEL_FRAMES 64
#define RS_MAX_USER_FRAMES 128
#define RS_MAX_REGISTERS 32
#define RS_MAX_STACK_COPY (32u << 10)
#define RS_MAX_FREQUENCY 10000u
#define RS_MAX_PROBES 32
#define RS_MAX_PROBED_FUNCTIONS 256

/* Why a stack was taken. */
enum rs_stack_kind {
	RS_STACK_CPU, /* a timer sampled the running task */
	RS_STACK_OFFCPU, /* the task began to wait */
	RS_STACK_WAKER, /* it woke a waiting task */
	RS_STACK_ALLOC, /* it allocated kernel memory */
	RS_STACK_LOCK, /* it began to wait for a kernel lock */
	RS_STACK_PROBE, /* it called a probed function */
	RS_STACK_EVENT, /* it caused an RS_TRACEPOINT */
	RS_STACK_KINDS
};

/* Which stacks to take, and how. */
struct rs_stack_config {
	__u32 kinds; /* a bit for each enum rs_stack_kind */
	__u32 frequency; /* of RS_STACK_CPU, in Hz */
	__u32 copy_size; /* the bytes to copy of each user stack; or 0 to follow frame pointers */
};

/*
 * A location is a register's DWARF number, or RS_ON_STACK | N for N words above the stack
 * pointer.
 */
#define RS_ON_STACK 0x80

/* A calling convention. Locations are those at a function's first instruction. */
struct rs_convention {
	__u8 word; /* in bytes; 0 for an ABI that we do not know */
	__u8 register_count;
	__u8 sp; /* the stack pointer's register */
	__u8 fp; /* the frame pointer's register */
	__u8 result; /* the register that holds the result on return */
	__u8 caller; /* the location of the return address */
	__u8 args[6]; /* the location of each argument */
	/*
	 * Where the caller's frame pointer is saved, in words from this frame's. The return address
	 * is in the next word.
	 */
	__s8 saved_fp;
};

/* clang-format off */
#define S(words) (RS_ON_STACK | (words))
static const struct rs_convention rs_conventions[RS_ABIS + 1] = {
	[RS_ABI_X86_64]  = { 8, 16,  7,  6,  0, S(0), { 5, 4, 1, 2, 8, 9 },                    0 },
	[RS_ABI_I386]    = { 4,  8,  4,  5,  0, S(0), { S(1), S(2), S(3), S(4), S(5), S(6) },  0 },
	[RS_ABI_ARM64]   = { 8, 32, 31, 29,  0,   30, { 0, 1, 2, 3, 4, 5 },                    0 },
	[RS_ABI_ARM]     = { 4, 15, 13, 11,  0,   14, { 0, 1, 2, 3, S(0), S(1) },             -1 },
	[RS_ABI_RISCV64] = { 8, 32,  2,  8, 10,    1, { 10, 11, 12, 13, 14, 15 },             -2 },
	[RS_ABI_RISCV32] = { 4, 32,  2,  8, 10,    1, { 10, 11, 12, 13, 14, 15 },             -2 },
};
#undef S
/* clang-format on */

/* Returns the convention of @abi, or a zeroed one if @abi is unknown. Never NULL. */
static inline const struct rs_convention *rs_convention(unsigned int abi)
{
	return &rs_conventions[abi < RS_ABIS ? abi : RS_ABIS];
}

#endif
