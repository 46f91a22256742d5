/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Records the current task's callstack, as an RS_STACK. A probe does so just before it
 * records the event that the stack belongs to.
 */
#ifndef RS_STACKS_H
#define RS_STACKS_H

#include <linux/jump_label.h>
#include <linux/ptrace.h>

#include "uapi/stacks.h"

DECLARE_STATIC_KEY_FALSE(rs_stacks_on);
extern u32 rs_stack_kinds;

/* Starts taking stacks. Returns 0, -EBUSY if it has started already, or another errno. */
int rs_stacks_start(const struct rs_stack_config *config);

/* Stops taking stacks, if it had started, and waits for any that is being taken. */
void rs_stacks_stop(void);

/* Returns whether to take stacks of @kind. While no kind is wanted, it costs one no-op. */
static __always_inline bool rs_stack_is_wanted(enum rs_stack_kind kind)
{
	return static_branch_unlikely(&rs_stacks_on) && READ_ONCE(rs_stack_kinds) & BIT(kind);
}

/* Records the stack of the calling tracepoint probe. */
void rs_stack_here(enum rs_stack_kind kind);

/* Records the stack of the code that the sampler's timer interrupted, from its @regs. */
void rs_stack_interrupted(struct pt_regs *regs);

/*
 * Records the stack at the first instruction of @function. No frame holds the return
 * address yet, so it is passed as @caller.
 */
void rs_stack_at_entry(struct pt_regs *regs, unsigned long function, unsigned long caller,
		       u32 irq_context);

#endif
