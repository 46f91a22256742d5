/* SPDX-License-Identifier: GPL-2.0-only */
/* Which table of system calls a task is using. */
#ifndef RS_COMPAT_ABI_H
#define RS_COMPAT_ABI_H

#include <linux/compat.h>
#include <asm/syscall.h>

#include "../uapi/syscalls.h"

/* The modes that this kernel can run, its own first. RS_ABIS is one that we have no table for. */
#if defined(CONFIG_X86_64)
#define RS_MODES                                       \
	{                                              \
		RS_ABI_X86_64, RS_ABI_I386, RS_ABI_X32 \
	}
#elif defined(CONFIG_X86_32)
#define RS_MODES            \
	{                   \
		RS_ABI_I386 \
	}
#elif defined(CONFIG_ARM64)
#define RS_MODES                         \
	{                                \
		RS_ABI_ARM64, RS_ABI_ARM \
	}
#elif defined(CONFIG_ARM)
#define RS_MODES           \
	{                  \
		RS_ABI_ARM \
	}
#elif defined(CONFIG_RISCV) && defined(CONFIG_64BIT)
#define RS_MODES                               \
	{                                      \
		RS_ABI_RISCV64, RS_ABI_RISCV32 \
	}
#elif defined(CONFIG_RISCV)
#define RS_MODES               \
	{                      \
		RS_ABI_RISCV32 \
	}
#else
#define RS_MODES                 \
	{                        \
		RS_ABIS, RS_ABIS \
	}
#endif

#define RS_NATIVE_ABI (((const enum rs_abi[])RS_MODES)[0])

#define RS_X32_BIT BIT(30)
#define RS_ARM_PRIVATE_CALLS 0xf0000

/* Returns an index into RS_MODES. */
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

static __always_inline bool rs_mode_is_narrow(unsigned int mode)
{
	return !IS_ENABLED(CONFIG_64BIT) || mode == 1;
}

static __always_inline bool rs_call_is_narrow(void)
{
	return rs_mode_is_narrow(rs_mode_of_call(0));
}

#endif
