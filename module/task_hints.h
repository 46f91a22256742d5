/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A few bits that a task leaves for a later probe of its own. Tasks share the
 * slots, so now and then a note is lost: use them only for second chances.
 */
#ifndef RS_TASK_HINTS_H
#define RS_TASK_HINTS_H

#include <linux/sched.h>

#define RS_NOTE_BITS 4

struct rs_task_hints {
	u32 slots[256];
};

static __always_inline void rs_set_task_hint(struct rs_task_hints *notes, u32 bits)
{
	const u32 tid = current->pid;

	WRITE_ONCE(notes->slots[tid % ARRAY_SIZE(notes->slots)], tid << RS_NOTE_BITS | bits);
}

/* Returns the bits, once, or 0. */
static __always_inline u32 rs_take_task_hint(struct rs_task_hints *notes, u32 tid)
{
	u32 *slot = &notes->slots[tid % ARRAY_SIZE(notes->slots)];
	const u32 note = READ_ONCE(*slot);

	if (likely(note >> RS_NOTE_BITS != tid))
		return 0;
	WRITE_ONCE(*slot, 0);
	return note & GENMASK(RS_NOTE_BITS - 1, 0);
}

#endif
