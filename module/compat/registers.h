/* SPDX-License-Identifier: GPL-2.0-only */
/* Saved registers, in one form on every architecture. */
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

struct rs_registers {
	u64 pc; /* odd in Thumb code */
	u64 r[RS_MAX_REGISTERS]; /* by DWARF's numbers */
};

/* Returns their ABI, or RS_ABIS; and leaves in *@count how many of r[] it has filled. */
static __always_inline enum rs_abi rs_get_registers(struct rs_registers *to, unsigned int *count,
						    struct pt_regs *regs)
{
	unsigned int i __maybe_unused;

	to->pc = instruction_pointer(regs);
#define RS_FILL(...)                                   \
	do {                                           \
		const u64 values[] = { __VA_ARGS__ };  \
		memcpy(to->r, values, sizeof(values)); \
		*count = ARRAY_SIZE(values);           \
	} while (0)

#if defined(CONFIG_X86_64)
	if (!any_64bit_mode(regs)) {
		RS_FILL((u32)regs->ax, (u32)regs->cx, (u32)regs->dx, (u32)regs->bx, (u32)regs->sp,
			(u32)regs->bp, (u32)regs->si, (u32)regs->di);
		return RS_ABI_I386;
	}
	RS_FILL(regs->ax, regs->dx, regs->cx, regs->bx, regs->si, regs->di, regs->bp, regs->sp,
		regs->r8, regs->r9, regs->r10, regs->r11, regs->r12, regs->r13, regs->r14,
		regs->r15);
	return RS_ABI_X86_64;
#elif defined(CONFIG_ARM64)
	if (compat_user_mode(regs)) {
		for (i = 0; i < 15; i++)
			to->r[i] = (u32)regs->regs[i];
		to->pc |= !!compat_thumb_mode(regs);
		*count = i;
		return RS_ABI_ARM;
	}
	memcpy(to->r, regs->regs, sizeof(regs->regs));
	to->r[31] = regs->sp;
	*count = 32;
	return RS_ABI_ARM64;
#elif defined(CONFIG_ARM)
	for (i = 0; i < 15; i++)
		to->r[i] = regs->uregs[i];
	to->pc |= !!thumb_mode(regs);
	*count = i;
	return RS_ABI_ARM;
#elif defined(CONFIG_RISCV)
	/* They lie in their own order, with the pc in the place of the zero register. */
	for (i = 0; i < 32; i++)
		to->r[i] = i ? ((unsigned long *)regs)[i] : 0;
	*count = i;
	return IS_ENABLED(CONFIG_64BIT) && !(user_mode(regs) && is_compat_task()) ? RS_ABI_RISCV64 :
										    RS_ABI_RISCV32;
#else
	*count = 0;
	return RS_ABIS;
#endif
#undef RS_FILL
}

#endif
