/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What to ask for of stacks and function probes, and how each ABI calls a function. */
#ifndef RS_UAPI_STACKS_H
#define RS_UAPI_STACKS_H

#include "syscalls.h"

#define RS_MAX_KERNEL_FRAMES 64
#define RS_MAX_USER_FRAMES 128
#define RS_MAX_REGISTERS 32
#define RS_MAX_STACK_COPY (32u << 10)
#define RS_MAX_FREQUENCY 10000u
#define RS_MAX_PROBES 32

enum rs_stack_kind {
	RS_STACK_CPU,
	RS_STACK_OFFCPU,
	RS_STACK_WAKER,
	RS_STACK_ALLOC,
	RS_STACK_LOCK,
	RS_STACK_PROBE,
	RS_STACK_KINDS
};

struct rs_stack_config {
	__u32 kinds; /* a bit for each */
	__u32 frequency; /* of RS_STACK_CPU, in Hz */
	__u32 copy_size; /* of each user stack; or 0, to follow frame pointers */
};

#define RS_ON_STACK 0x80 /* so many words above the stack pointer */

/* Registers have DWARF's numbers. Places are as at a function's first instruction. */
struct rs_convention {
	__u8 word; /* in bytes; 0 for an ABI that we do not know */
	__u8 register_count;
	__u8 sp;
	__u8 fp;
	__u8 result;
	__u8 caller;
	__u8 args[6];
	/* In words from where the frame pointer points. The caller lies in the next. */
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

static inline const struct rs_convention *rs_convention(unsigned int abi)
{
	return &rs_conventions[abi < RS_ABIS ? abi : RS_ABIS];
}

#endif
