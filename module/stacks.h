/* SPDX-License-Identifier: GPL-2.0-only */
/* Each of these stacks goes into the ring just before the event that it belongs to. */
#ifndef RS_STACKS_H
#define RS_STACKS_H

#include <linux/jump_label.h>
#include <linux/ptrace.h>

#include "uapi/stacks.h"

DECLARE_STATIC_KEY_FALSE(rs_stacks_on);
extern u32 rs_stack_kinds;

int rs_stacks_start(const struct rs_stack_config *config);
void rs_stacks_stop(void);

static __always_inline bool rs_stack_is_wanted(enum rs_stack_kind kind)
{
	return static_branch_unlikely(&rs_stacks_on) && READ_ONCE(rs_stack_kinds) & BIT(kind);
}

/* From a tracepoint's probe. */
void rs_stack_here(enum rs_stack_kind kind);

/* From the timer's interrupt. */
void rs_stack_interrupted(struct pt_regs *regs);

/* At a function's first instruction, when its caller is in no frame yet. */
void rs_stack_at_entry(struct pt_regs *regs, unsigned long function, unsigned long caller,
		       u32 irq_context);

/* Safe in any context. Returns false if the word is not mapped just now. */
bool rs_peek_user(u64 *value, u64 address, unsigned int size);

#endif
