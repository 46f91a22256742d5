// SPDX-License-Identifier: GPL-2.0-only
/* Copies each record from its ring to the bank, and seals it there. */
#include "../ring.h"
#include "../tasks.h"
#include "store.h"

#define CLOCK_TRIES 4
#define MAX_CLOCK_SKEW_NS (20 * NSEC_PER_USEC)

void rs_box_store(struct rs_box_ring *place, const void *record, u32 size)
{
	__rs_box_store(place, record, size);
}

/* Writes a record that only the black box has. The block has room for it. */
static void append(struct rs_ring *ring, u8 type, const void *fields, u32 size)
{
	u32 *record = ring->next;

	*record = RS_HEADER(type, 0);
	memcpy(record + 1, fields, size);
	rs_ring_advance(ring, ring->next + sizeof(*record) + size);
	rs_box_store(ring->box, record, sizeof(*record) + size);
}

static void describe(struct rs_ring *ring, struct task_struct *task)
{
	struct rs_box_task fields = { .prio = task->prio, .policy = task->policy };

	ring->box->named[(u32)task->pid % RS_NAMED_TASKS] = rs_box_task_key(task);
	if (!task->pid)
		return;
	rs_describe_task(&fields.task, task);
	/* A kernel thread may have borrowed its address space, as a child of vfork() has. */
	if (!(task->flags & PF_KTHREAD) && !READ_ONCE(task->vfork_done))
		fields.task.mm = (unsigned long)READ_ONCE(task->mm);
	append(ring, RS_BOX_TASK, &fields, sizeof(fields));
}

void rs_box_name_task(struct rs_ring *ring, struct task_struct *task)
{
	struct task_struct *leader;

	if (rs_box_has_task(ring->box, task))
		return;
	/* The process has the name of its first thread, which may never run again. */
	rcu_read_lock();
	leader = pid_alive(task) ? READ_ONCE(task->group_leader) : task;
	if (leader != task && !rs_box_has_task(ring->box, leader))
		describe(ring, leader);
	rcu_read_unlock();
	describe(ring, task);
}

struct rs_box_clocks rs_box_read_clocks(void)
{
	struct rs_box_clocks clocks;
	int tries = CLOCK_TRIES;

	/* An interrupt between two readings would end up in the offsets. */
	do {
		clocks.time = ktime_get_boot_fast_ns();
		clocks.realtime_offset = ktime_get_real_fast_ns() - clocks.time;
		clocks.monotonic_offset = min_t(s64, ktime_get_mono_fast_ns() - clocks.time, 0);
	} while (ktime_get_boot_fast_ns() - clocks.time > MAX_CLOCK_SKEW_NS && --tries);
	return clocks;
}

void rs_box_store_clocks(struct rs_ring *ring, const struct rs_box_clocks *clocks)
{
	append(ring, RS_BOX_CLOCKS, clocks, sizeof(*clocks));
}

static u32 *seals_of(const struct rs_box_ring *place, u32 block)
{
	return rs_box_block(place->box, place->first_block + block);
}

void rs_box_end_block(struct rs_ring *ring)
{
	struct rs_box_ring *place = ring->box;
	const u32 next = (place->block + 1) % place->box->ring_blocks;
	u32 *seals = seals_of(place, next);
	u32 *record = ring->next;

	if (!ring->block)
		return;
	/* After a reset between here and its first seal, the next block must not look damaged. */
	WRITE_ONCE(seals[0], RS_BOX_EMPTY);
	WRITE_ONCE(seals[1], RS_BOX_EMPTY);
	wmb();
	*record = RS_HEADER(RS_BLOCK_END, 0);
	rs_box_store(place, record, sizeof(*record));

	WRITE_ONCE(place->block, next);
	if (!next)
		WRITE_ONCE(place->has_wrapped, true);
}

void rs_box_begin_block(struct rs_ring *ring)
{
	struct rs_box_ring *place = ring->box;
	const struct rs_box_clocks clocks = rs_box_read_clocks();

	place->next_seal = (unsigned long)seals_of(place, place->block);
	place->distance = place->next_seal - (unsigned long)ring->block;
	place->sum = rs_box_seed(place->box->seed, place->first_block + place->block);
	memset(place->named, 0, sizeof(place->named));
	rs_box_store(place, &ring->block->context, ring->next - (void *)&ring->block->context);
	rs_box_store_clocks(ring, &clocks);
	rs_box_name_task(ring, current);
}
