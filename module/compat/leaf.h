/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * On arm64, a function need not save its return address until it calls another. Until then, the
 * kernel's unwinder skips its caller. The functions that unlock a spinlock are often like that.
 */
#ifndef RS_COMPAT_LEAF_H
#define RS_COMPAT_LEAF_H

#ifdef CONFIG_ARM64
#include <asm/insn.h>
#include <linux/ptrace.h>
#include <linux/uaccess.h>

#define RS_LEAF_LOOKAHEAD 16 /* instructions */

/* Returns whether @insn takes the link register, x30, to be its function's return address. */
static inline bool rs_uses_return_address(u32 insn)
{
	return insn == 0xd65f03c0 || /* ret */
	       insn == 0xf800865e || /* str x30, [x18], #8 */
	       (insn & 0xfe407c1f) == 0xa800781d; /* stp x29, x30, ... */
}

/* An instruction names the registers that it writes in bits 0 to 4, and 10 to 14. */
static inline bool rs_may_write_link_register(u32 insn)
{
	return (insn & 31) == AARCH64_INSN_REG_LR || (insn >> 10 & 31) == AARCH64_INSN_REG_LR;
}

static inline bool rs_always_jumps(u32 insn)
{
	return aarch64_insn_is_b(insn) || aarch64_insn_is_bl(insn) || aarch64_insn_is_br(insn) ||
	       aarch64_insn_is_blr(insn) || aarch64_insn_is_ret(insn) || aarch64_insn_is_brk(insn);
}

/*
 * Returns the caller that the unwinder skips, of the kernel code that an interrupt stopped at
 * @regs; or 0. The link register is believed only if the code goes straight on to return there,
 * or to save it.
 */
static inline unsigned long rs_leaf_caller(const struct pt_regs *regs)
{
	__le32 code[RS_LEAF_LOOKAHEAD];

	if (copy_from_kernel_nofault(code, (void *)regs->pc, sizeof(code)))
		return 0;
	for (unsigned int i = 0; i < ARRAY_SIZE(code); i++) {
		const u32 insn = le32_to_cpu(code[i]);

		/* Pointer authentication may have put a signature in the top bits. */
		if (rs_uses_return_address(insn))
			return regs->regs[AARCH64_INSN_REG_LR] | GENMASK(63, VA_BITS_MIN);
		if (rs_always_jumps(insn) || rs_may_write_link_register(insn))
			break;
	}
	return 0;
}
#else
#define rs_leaf_caller(regs) 0
#endif

#endif
