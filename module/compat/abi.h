/* SPDX-License-Identifier: GPL-2.0-only */
/* Which table of system calls a task is using. A "mode" is an index into RS_MODES. */
#ifndef RS_COMPAT_ABI_H
#define RS_COMPAT_ABI_H

#include <linux/compat.h>
#include <asm/syscall.h>

#include "../uapi/syscalls.h"

/*
 * The ABIs that this kernel can run: its own, then the 32-bit one, then x32. RS_ABIS stands
 * for one that we have no table for.
 */
/* clang-format off */
#if defined(CONFIG_X86_64)
#define RS_MODES { RS_ABI_X86_64, RS_ABI_I386, RS_ABI_X32 }
#elif defined(CONFIG_X86_32)
#define RS_MODES { RS_ABI_I386 }
#elif defined(CONFIG_ARM64)
#define RS_MODES { RS_ABI_ARM64, RS_ABI_ARM }
#elif defined(CONFIG_ARM)
#define RS_MODES { RS_ABI_ARM }
#elif defined(CONFIG_RISCV) && defined(CONFIG_64BIT)
#define RS_MODES { RS_ABI_RISCV64, RS_ABI_RISCV32 }
#elif defined(CONFIG_RISCV)
#define RS_MODES { RS_ABI_RISCV32 }
#else
#define RS_MODES { RS_ABIS, RS_ABIS }
#endif
/* clang-format on */

#define RS_NATIVE_ABI (((const enum rs_abi[])RS_MODES)[0])

/* Returns the mode of the current task's call. Its @number only tells x32 from x86-64. */
static __always_inline unsigned int rs_mode_of_call(unsigned int number)
{
#if defined(CONFIG_X86_64)
	if (unlikely(number & RS_X32_BIT))
		return 2;
	return in_ia32_syscall();
#elif defined(CONFIG_64BIT)
	return in_compat_syscall();
#else
	return 0;
#endif
}

/* Returns whether calls in @mode have 32-bit registers. */
static __always_inline bool rs_mode_is_32bit(unsigned int mode)
{
	return !IS_ENABLED(CONFIG_64BIT) || mode == 1;
}

/* Returns whether the current task's call has 32-bit registers. */
static __always_inline bool rs_call_is_32bit(void)
{
	return rs_mode_is_32bit(rs_mode_of_call(0));
}

/* Returns the number of the current task's call at its exit, or -1 if that is no longer known. */
static __always_inline int rs_number_at_exit(struct pt_regs *regs)
{
#ifdef CONFIG_RISCV
	/* After a sigreturn, the register holds whatever the interrupted code had put there. */
	if (regs->cause != EXC_SYSCALL)
		return -1;
#endif
	return syscall_get_nr(current, regs);
}

#endif
