/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The system calls of every ABI that we know, with a row for each name. Records name a call
 * by its row, which is the same in every ABI.
 *
 * A row's shape has a letter for each argument:
 *
 *	-  a number		l  a 64-bit number, which may take two registers
 *	f  a descriptor		m  mmap's descriptor
 *	p  a path		d  the directory descriptor of the path that follows
 *
 * It ends with ! if the call replaces the task's registers, as execve does. Each f, m, p or
 * dp is an "operand": a file that the call acts on. The paths of the first RS_OPERANDS
 * operands are recorded.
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

/*
 * Returns the rows, sorted by name, and sets *@count. The module and the collector each
 * define it.
 */
const struct rs_syscall_row *rs_syscall_table(unsigned int *count);

#define RS_MAX_CALLS 640

/* Which calls to record: a byte for each row. RS_OTHER_CALLS stands for all that have no row. */
struct rs_calls {
	__u8 is_chosen[RS_MAX_CALLS];
};

#define RS_OTHER_CALLS (RS_MAX_CALLS - 1)

#endif
