/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The system calls of every ABI that we know, a row for each name.
 *
 * A shape has a letter for each argument:
 *
 *	-  a number		l  a 64-bit number, which may take two registers
 *	f  a descriptor		m  mmap's descriptor
 *	p  a path		d  the folder of the path that follows
 *
 * and ends with ! if the call returns with other registers than it began with.
 * Each f, m, p or dp is an operand, and the first two are recorded by name.
 */
#ifndef RS_UAPI_SYSCALLS_H
#define RS_UAPI_SYSCALLS_H

#include <linux/types.h>

enum rs_abi {
	RS_ABI_X86_64,
	RS_ABI_I386,
	RS_ABI_X32,
	RS_ABI_ARM64,
	RS_ABI_ARM,
	RS_ABI_RISCV64,
	RS_ABI_RISCV32,
	RS_ABIS
};

struct rs_syscall_row {
	char name[32];
	char shape[8];
	__s32 numbers[RS_ABIS]; /* -1 where there is no such call */
};

/* The rows of syscall_table.h, in the order of their names. Each side holds one copy. */
const struct rs_syscall_row *rs_syscall_table(unsigned int *count);

#define RS_MAX_CALLS 640

/* A byte for each row. The last stands for all calls that have no row. */
struct rs_calls {
	__u8 is_chosen[RS_MAX_CALLS];
};

#define RS_OTHER_CALLS (RS_MAX_CALLS - 1)

#endif
