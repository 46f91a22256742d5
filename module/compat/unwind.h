/* SPDX-License-Identifier: GPL-2.0-only */
/* Where stack_trace_save() cannot see past an interrupt. */
#ifndef RS_COMPAT_UNWIND_H
#define RS_COMPAT_UNWIND_H

#include <linux/ptrace.h>
#include <linux/sched/task_stack.h>

/* Lists the callers of the interrupted function. Returns 0 if the kernel's own unwinder will do. */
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
