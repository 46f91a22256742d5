/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads a struct pt_regs in the same way on every architecture. */
#ifndef RS_COMPAT_REGISTERS_H
#define RS_COMPAT_REGISTERS_H

#include <linux/compat.h>
#include <linux/ftrace.h>
#include <linux/ptrace.h>

#include "../uapi/stacks.h"

/*
 * RISC-V keeps a function's first instructions for ftrace, and some kernels then refuse a
 * kretprobe. A plain kprobe can go after them, where the registers are still the same.
 */
#if defined(CONFIG_RISCV) && defined(CONFIG_DYNAMIC_FTRACE) && !defined(CONFIG_KPROBES_ON_FTRACE)
#define RS_FTRACE_SITE_SIZE MCOUNT_INSN_SIZE
#else
#define RS_FTRACE_SITE_SIZE 0
#endif

/* Returns the ABI of the code that @regs belong to, or RS_ABIS on an unknown architecture. */
static __always_inline enum rs_abi rs_abi_of(struct pt_regs *regs)
{
#if defined(CONFIG_X86_64)
	return any_64bit_mode(regs) ? RS_ABI_X86_64 : RS_ABI_I386;
#elif defined(CONFIG_ARM64)
	return compat_user_mode(regs) ? RS_ABI_ARM : RS_ABI_ARM64;
#elif defined(CONFIG_ARM)
	return RS_ABI_ARM;
#elif defined(CONFIG_RISCV)
	if (!IS_ENABLED(CONFIG_64BIT) || (user_mode(regs) && is_compat_task()))
		return RS_ABI_RISCV32;
	return RS_ABI_RISCV64;
#else
	return RS_ABIS;
#endif
}

/* Returns the program counter, with bit 0 set in Thumb code. */
static __always_inline u64 rs_pc(struct pt_regs *regs)
{
#if defined(CONFIG_ARM64)
	return regs->pc | (compat_user_mode(regs) && compat_thumb_mode(regs));
#elif defined(CONFIG_ARM)
	return regs->ARM_pc | !!thumb_mode(regs);
#else
	return instruction_pointer(regs);
#endif
}

/* Returns the register with DWARF's @number, which must be below the ABI's register_count. */
static __always_inline u64 rs_register(struct pt_regs *regs, enum rs_abi abi, unsigned int number)
{
#if defined(CONFIG_X86_64)
#define R(name) offsetof(struct pt_regs, name)
	static const u8 ia32[] = { R(ax), R(cx), R(dx), R(bx), R(sp), R(bp), R(si), R(di) };
	static const u8 amd64[] = { R(ax), R(dx), R(cx),  R(bx),  R(si),  R(di),  R(bp),  R(sp),
				    R(r8), R(r9), R(r10), R(r11), R(r12), R(r13), R(r14), R(r15) };
#undef R

	if (abi == RS_ABI_I386)
		return *(u32 *)((void *)regs + ia32[number % ARRAY_SIZE(ia32)]);
	return *(u64 *)((void *)regs + amd64[number]);
#else
	unsigned long value = 0;

	/* pt_regs is in DWARF's order, but RISC-V keeps the pc in the zero register's slot. */
	if (!IS_ENABLED(CONFIG_RISCV) || number)
		value = ((unsigned long *)regs)[number];
	if (abi == RS_ABI_ARM)
		return (u32)value;
	return value;
#endif
}

#endif
