/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A few bits that one probe leaves for a later probe in the same task.
 *
 * A module cannot add to task_struct, so the bits live in a small table indexed by tid. A
 * task whose tid collides overwrites them. Use a hint only where losing it costs a detail,
 * such as a second try at reading a path.
 */
#ifndef RS_TASK_HINTS_H
#define RS_TASK_HINTS_H

#include <linux/sched.h>

#define RS_HINT_BITS 4

struct rs_task_hints {
	u32 slots[256]; /* each is tid << RS_HINT_BITS | bits */
};

/* Leaves @bits, which must fit in RS_HINT_BITS, for the current task. */
static __always_inline void rs_set_task_hint(struct rs_task_hints *hints, u32 bits)
{
	const u32 tid = current->pid;

	WRITE_ONCE(hints->slots[tid % ARRAY_SIZE(hints->slots)], tid << RS_HINT_BITS | bits);
}

/* Returns whether task @tid has left any bits. */
static __always_inline bool rs_has_task_hint(const struct rs_task_hints *hints, u32 tid)
{
	return READ_ONCE(hints->slots[tid % ARRAY_SIZE(hints->slots)]) >> RS_HINT_BITS == tid;
}

/* Returns the bits that task @tid left, and clears them. Returns 0 if there are none. */
static __always_inline u32 rs_take_task_hint(struct rs_task_hints *hints, u32 tid)
{
	u32 *slot = &hints->slots[tid % ARRAY_SIZE(hints->slots)];
	const u32 hint = READ_ONCE(*slot);

	if (likely(hint >> RS_HINT_BITS != tid))
		return 0;
	WRITE_ONCE(*slot, 0);
	return hint & GENMASK(RS_HINT_BITS - 1, 0);
}

#endif
