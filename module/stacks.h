/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Records the current task's callstack, as an RS_STACK. A probe does so just before it
 * records the event that the stack belongs to.
 */
#ifndef RS_STACKS_H
#define RS_STACKS_H

#include <linux/jump_label.h>
#include <linux/ptrace.h>

#include "capture.h"

DECLARE_STATIC_KEY_FALSE(rs_stacks_on);

/* Starts taking stacks. Returns 0, -EBUSY if it has started already, or another errno. */
int rs_stacks_start(struct rs_capture *capture, const struct rs_stack_config *config);

/* Stops taking stacks, if it had started. One may be taken until rs_probes_detach() returns. */
void rs_stacks_stop(struct rs_capture *capture);

/* Returns whether to take stacks of @kind. While no capture wants any, it costs one no-op. */
static __always_inline bool rs_stack_is_wanted(struct rs_capture *capture, enum rs_stack_kind kind)
{
	return static_branch_unlikely(&rs_stacks_on) && READ_ONCE(capture->stack_kinds) & BIT(kind);
}

/* Records the stack of the calling tracepoint probe. */
void rs_stack_here(struct rs_capture *capture, enum rs_stack_kind kind);

/* Records the stack of the code that the sampler's timer interrupted, from its @regs. */
void rs_stack_interrupted(struct rs_capture *capture, struct pt_regs *regs);

/*
 * Records the stack at the first instruction of @function. No frame holds the return
 * address yet, so it is passed as @caller.
 */
void rs_stack_at_entry(struct rs_capture *capture, struct pt_regs *regs, unsigned long function,
		       unsigned long caller, u32 irq_context);

#endif
