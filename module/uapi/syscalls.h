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
 *	*  another pointer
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

/* Each of x32's call numbers has this bit set. */
#define RS_X32_BIT (1u << 30)

/* ARM's private calls are numbered from the first of these, and stored from the second. */
#define RS_ARM_PRIVATE_CALLS 0xf0000
#define RS_ARM_PRIVATE_STORED 0x4000

/* One system call. Read its name with rs_syscall_name(), and a number with rs_syscall_number(). */
struct rs_syscall_row {
	__u16 name_offset;
	char shape[8];
	__s16 numbers[RS_ABIS]; /* shortened to fit; -1 where there is no such call */
};

/* The next two are defined by syscall_table.h, which one file on each side includes. */

/* Returns the rows, sorted by name, and sets *@count. */
const struct rs_syscall_row *rs_syscall_table(unsigned int *count);

/* Returns the name of @row, without "sys_". It is a static string. */
const char *rs_syscall_name(const struct rs_syscall_row *row);

/* Returns the number of @row's call in @abi, or -1 if that ABI has no such call. */
static inline __s32 rs_syscall_number(const struct rs_syscall_row *row, enum rs_abi abi)
{
	const __s32 stored = row->numbers[abi];

	if (stored < 0)
		return -1;
	if (abi == RS_ABI_X32)
		return stored | (__s32)RS_X32_BIT;
	if (stored >= RS_ARM_PRIVATE_STORED)
		return stored - RS_ARM_PRIVATE_STORED + RS_ARM_PRIVATE_CALLS;
	return stored;
}

/* The table has fewer rows than this. */
#define RS_MAX_CALLS 640

/* Which calls to record: a byte for each row. RS_OTHER_CALLS stands for all that have no row. */
struct rs_calls {
	__u8 is_chosen[RS_MAX_CALLS];
};

#define RS_OTHER_CALLS (RS_MAX_CALLS - 1)

#endif
