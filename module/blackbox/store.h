/* SPDX-License-Identifier: GPL-2.0-only */
/* Copies each record from its ring to the bank, and seals it there. The ring must be claimed. */
#ifndef RS_BLACKBOX_STORE_H
#define RS_BLACKBOX_STORE_H

#include "box.h"

struct rs_ring;

/* The most that the naming of one task adds to a block: itself, and its first thread. */
#define RS_BOX_NAMING_ROOM (2 * (sizeof(u32) + sizeof(struct rs_box_task)))

/* What each block keeps free after a record: for its task, and for its own end. */
#define RS_BOX_SPARE (RS_BOX_NAMING_ROOM + sizeof(u64))

/* A probe copies a record of up to this size itself. A call and a loop would cost as much again. */
#define RS_BOX_MAX_INLINE 48

/* Stores @word, which comes from @from, in the bank. Returns the @sum that takes it in. */
static __always_inline u64 rs_box_put(const void *from, long distance, u64 word, u64 sum)
{
	*(rs_u64 *)(from + distance) = word;
	sum = rs_box_mix(sum, word);
	/* Otherwise the compiler keeps every word until the end, and each probe saves registers. */
	OPTIMIZER_HIDE_VAR(sum);
	return sum;
}

/* As rs_box_store(), for a @size that is a small constant. */
static __always_inline void __rs_box_store(struct rs_box_ring *place, const void *record, u32 size)
{
	const void *last = record + round_down(size, sizeof(u64));
	const long distance = place->distance;
	u64 sum = place->sum;

#pragma GCC unroll 6
	for (u32 at = 0; at + sizeof(u64) <= size; at += sizeof(u64))
		sum = rs_box_put(record + at, distance, *(const rs_u64 *)(record + at), sum);
	if (size % sizeof(u64))
		sum = rs_box_put(last, distance, *(const u32 *)last, sum);

	place->sum = sum;
	WRITE_ONCE(*(u32 *)place->next_seal, sum >> 32);
	place->next_seal ^= sizeof(u32);
	/* A CPU that now spins for ever must not keep this record in its write buffers. */
	wmb();
}

/* Copies the @size bytes at @record to the bank, and stores the new sum in a seal. */
void rs_box_store(struct rs_box_ring *place, const void *record, u32 size);

/* A priority can change without any event, so a task is named again if it has. */
static __always_inline u32 rs_box_task_key(const struct task_struct *task)
{
	return task->pid | task->prio << 24;
}

/* Returns whether the open block has named @task. */
static __always_inline bool rs_box_has_task(const struct rs_box_ring *place,
					    const struct task_struct *task)
{
	return place->named[(u32)task->pid % RS_NAMED_TASKS] == rs_box_task_key(task);
}

/* Names @task in the open block, unless that has been done. */
void rs_box_name_task(struct rs_ring *ring, struct task_struct *task);

/* Ends the open block, if there is one. Then rs_box_begin_block() takes the ring's new header. */
void rs_box_end_block(struct rs_ring *ring);
void rs_box_begin_block(struct rs_ring *ring);

/* It is safe in any context, with no ring. */
struct rs_box_clocks rs_box_read_clocks(void);

/* Adds a record with the offsets of the other clocks. The caller has made room for it. */
void rs_box_store_clocks(struct rs_ring *ring, const struct rs_box_clocks *clocks);

#endif
