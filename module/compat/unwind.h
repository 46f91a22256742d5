/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The kernel's stack, as return addresses. The last two list a function's callers, or
 * return 0 if those must be picked out of what rs_trace_here() gives.
 */
#ifndef RS_COMPAT_UNWIND_H
#define RS_COMPAT_UNWIND_H

#include <linux/ptrace.h>
#include <linux/sched/task_stack.h>
#include <linux/stacktrace.h>

#ifdef CONFIG_UNWINDER_ORC
int rs_unwinder_init(void);
void rs_unwinder_exit(void);

/* In an interrupt, it may leave out what was interrupted. */
unsigned int rs_trace_here(unsigned long *trace, unsigned int room, bool is_in_interrupt);
unsigned int rs_trace_at_entry(struct pt_regs *regs, unsigned long *trace, unsigned int room,
			       bool is_in_interrupt);
unsigned int rs_trace_interrupted(struct pt_regs *regs, unsigned long *trace, unsigned int room);
#else
#define rs_unwinder_init() 0
#define rs_unwinder_exit() ((void)0)

#ifdef CONFIG_STACKTRACE
#define rs_trace_here(trace, room, is_in_interrupt) stack_trace_save(trace, room, 0)
#else
#define rs_trace_here(trace, room, is_in_interrupt) 0
#endif
#define rs_trace_at_entry(regs, trace, room, is_in_interrupt) 0

/* RISC-V's own unwinder does not see past an interrupt. */
static inline unsigned int rs_trace_interrupted(struct pt_regs *regs, unsigned long *trace,
						unsigned int room)
{
	unsigned int count = 0;
#if defined(CONFIG_RISCV) && defined(CONFIG_FRAME_POINTER)
	const unsigned long bottom = (unsigned long)task_stack_page(current);
	const unsigned long top = (unsigned long)task_pt_regs(current);
	unsigned long fp = regs->s0, floor = max(regs->sp, bottom);

	while (count < room && fp >= floor + 2 * sizeof(long) && fp <= top &&
	       IS_ALIGNED(fp, sizeof(long))) {
		const unsigned long *above = (unsigned long *)fp;
		const unsigned long caller = READ_ONCE_NOCHECK(above[-1]);
		/* A leaf saves only the frame pointer, in the place of the return address. */
		const bool is_leaf = !count && caller > fp && caller <= top;

		trace[count++] = is_leaf ? regs->ra : caller;
		floor = fp;
		fp = is_leaf ? caller : READ_ONCE_NOCHECK(above[-2]);
	}
#endif
	return count;
}
#endif

#endif
