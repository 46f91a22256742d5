// SPDX-License-Identifier: GPL-2.0-only
/* Copies each record from its ring to the bank, and seals it there. */
#include "../ring.h"
#include "../tasks.h"
#include "box.h"

#define CLOCK_TRIES 4
#define MAX_CLOCK_SKEW_NS (20 * NSEC_PER_USEC)

/* Copies from @record up to the ring's next record, and stores the new sum in a seal. */
static __always_inline void store(struct rs_ring *ring, const void *record)
{
	struct rs_box_ring *place = ring->box;
	const long distance = place->distance;
	u32 *const seal = place->next_seal;
	u32 *const end = ring->next;
	u64 sum = place->sum;

	/* The last word may take in half a word more. */
	*end = 0;
	do {
		const u64 word = *(const rs_u64 *)record;

		*(rs_u64 *)(record + distance) = word;
		sum = rs_box_mix(sum, word);
		record += sizeof(word);
	} while (record < (void *)end);

	place->sum = sum;
	place->next_seal = (u32 *)((unsigned long)seal ^ sizeof(*seal));
	WRITE_ONCE(*seal, sum >> 32);
	/* A CPU that now spins for ever must not keep this record in its write buffers. */
	wmb();
}

void rs_box_store(struct rs_ring *ring, const void *record)
{
	store(ring, record);
}

/* Writes a record that only the black box has. The block has room for it. */
static void append(struct rs_ring *ring, u8 type, const void *fields, u32 size)
{
	u32 *record = ring->next;

	*record = RS_HEADER(type, 0);
	memcpy(record + 1, fields, size);
	rs_ring_advance(ring, sizeof(*record) + size);
	rs_box_store(ring, record);
}

/* A priority can change without any event, so a task is named again if it has. */
static __always_inline u32 key_of(const struct task_struct *task)
{
	return task->pid | task->prio << 24;
}

static __always_inline u32 *slot_of(struct rs_ring *ring, const struct task_struct *task)
{
	return &ring->box->named[(u32)task->pid % RS_NAMED_TASKS];
}

static __always_inline bool is_named(struct rs_ring *ring, const struct task_struct *task)
{
	return *slot_of(ring, task) == key_of(task);
}

static void describe(struct rs_ring *ring, struct task_struct *task)
{
	struct rs_box_task fields = { .prio = task->prio, .policy = task->policy };

	*slot_of(ring, task) = key_of(task);
	if (!task->pid)
		return;
	rs_describe_task(&fields.task, task);
	/* A kernel thread may have borrowed its address space, as a child of vfork() has. */
	if (!(task->flags & PF_KTHREAD) && !READ_ONCE(task->vfork_done))
		fields.task.mm = (unsigned long)READ_ONCE(task->mm);
	append(ring, RS_BOX_TASK, &fields, sizeof(fields));
}

noinline void rs_box_name_task(struct rs_ring *ring, struct task_struct *task)
{
	struct task_struct *leader;

	if (is_named(ring, task))
		return;
	/* The process has the name of its first thread, which may never run again. */
	rcu_read_lock();
	leader = pid_alive(task) ? READ_ONCE(task->group_leader) : task;
	if (leader != task && !is_named(ring, leader))
		describe(ring, leader);
	rcu_read_unlock();
	describe(ring, task);
}

void rs_box_store_with_task(struct rs_ring *ring, const void *record, struct task_struct *task)
{
	store(ring, record);
	if (unlikely(!is_named(ring, task)))
		rs_box_name_task(ring, task);
}

void rs_box_store_with_caller(struct rs_ring *ring, const void *record, unsigned long caller)
{
	struct rs_box *box = ring->box->box;

	store(ring, record);
	if (unlikely(READ_ONCE(*rs_box_home_of(box, caller - 1)) != caller - 1) && caller)
		rs_box_name_function(box, caller - 1);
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
	ring->next += sizeof(*record);
	rs_box_store(ring, record);

	WRITE_ONCE(place->block, next);
	if (!next)
		WRITE_ONCE(place->has_wrapped, true);
}

void rs_box_begin_block(struct rs_ring *ring)
{
	struct rs_box_ring *place = ring->box;
	const struct rs_box_clocks clocks = rs_box_read_clocks();

	place->next_seal = seals_of(place, place->block);
	place->distance = (void *)place->next_seal - ring->data;
	place->sum = rs_box_seed(place->box->seed, place->first_block + place->block);
	memset(place->named, 0, sizeof(place->named));
	rs_box_store(ring, &ring->block->context);
	rs_box_store_clocks(ring, &clocks);
	rs_box_name_task(ring, current);
}
