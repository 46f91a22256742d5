/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Unwinds the kernel stack. Each rs_unwind_*() writes up to @room return addresses to
 * @trace, innermost first, and returns how many.
 *
 * rs_unwind_at_entry() and rs_unwind_interrupted() return 0 where they cannot start from
 * @regs. The frames must then be found among those of rs_unwind_here(), which
 * rs_unwind_irq_regs() does for interrupted code.
 */
#ifndef RS_COMPAT_UNWIND_H
#define RS_COMPAT_UNWIND_H

#include <linux/ptrace.h>
#include <linux/sched/task_stack.h>
#include <linux/stacktrace.h>
#include <linux/string.h>

#include "leaf.h"

#ifdef CONFIG_UNWINDER_ORC
/* Sets up the cache of compat/orc.c. Returns 0 or a negative errno. */
int rs_unwinder_init(void);
void rs_unwinder_exit(void);

/* Unwinds from the caller. If @is_in_interrupt, it may stop before the interrupted code. */
unsigned int rs_unwind_here(unsigned long *trace, unsigned int room, bool is_in_interrupt);

/* Lists the callers of a function, from the @regs at its first instruction. */
unsigned int rs_unwind_at_entry(struct pt_regs *regs, unsigned long *trace, unsigned int room,
				bool is_in_interrupt);

/* Lists the callers of the code that an interrupt stopped at @regs. */
unsigned int rs_unwind_interrupted(struct pt_regs *regs, unsigned long *trace, unsigned int room);
#else
#define rs_unwinder_init() 0
#define rs_unwinder_exit() ((void)0)

#ifdef CONFIG_STACKTRACE
#define rs_unwind_here(trace, room, is_in_interrupt) stack_trace_save(trace, room, 0)
#else
#define rs_unwind_here(trace, room, is_in_interrupt) 0
#endif
#define rs_unwind_at_entry(regs, trace, room, is_in_interrupt) 0

/* RISC-V's own unwinder does not see past an interrupt, so follow its frame pointers here. */
static inline unsigned int rs_unwind_interrupted(struct pt_regs *regs, unsigned long *trace,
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

		floor = fp;
		if (is_leaf) {
			trace[count++] = regs->ra;
			fp = caller;
		} else {
			trace[count++] = caller;
			fp = READ_ONCE_NOCHECK(above[-2]);
		}
	}
#endif
	return count;
}
#endif

/* Returns the index of the first of @count frames that is at @address, or else @count. */
static inline unsigned int rs_find_frame(const unsigned long *trace, unsigned int count,
					 unsigned long address)
{
	unsigned int at = 0;

	/* A breakpoint's trap can leave the pc one instruction, of up to 5 bytes, further on. */
	while (at < count && trace[at] - address > 5)
		at++;
	return at;
}

/*
 * Lists the kernel code that the current interrupt stopped at @regs, and then its callers, on any
 * architecture. @room must allow for the interrupt's own frames, though they are left out.
 * Sets @is_cut if there may be more callers.
 */
static __always_inline unsigned int rs_unwind_irq_regs(struct pt_regs *regs, unsigned long *trace,
						       unsigned int room, bool *is_cut)
{
	const unsigned long pc = instruction_pointer(regs), leaf_caller = rs_leaf_caller(regs);
	unsigned int known = 0, count, first;

	/* Every frame is read as a return address, which lies after its instruction. */
	trace[known++] = pc + 1;
	if (leaf_caller)
		trace[known++] = leaf_caller;
	trace += known;
	room -= known;

	count = rs_unwind_interrupted(regs, trace, room);
	if (count) {
		*is_cut = count == room;
		return known + count;
	}

	/* Unwind from here instead, and skip the interrupt's own frames. */
	count = rs_unwind_here(trace, room, false);
	first = rs_find_frame(trace, count, pc) + 1;
	if (first > count) {
		*is_cut = true;
		return known;
	}
	*is_cut = count == room;
	memmove(trace, &trace[first], (count - first) * sizeof(*trace));
	return known + count - first;
}

#endif
