/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The writer's side of the per-CPU rings. uapi/ring.h has the protocol.
 *
 * A ring has one writer, its own CPU with interrupts masked, and so needs no
 * lock and no atomic operation. A writer that nests all the same, from an NMI,
 * finds the ring busy and counts its record as lost.
 */
#ifndef RS_RING_H
#define RS_RING_H

#include <linux/hardirq.h>
#include <linux/irq_work.h>
#include <linux/percpu.h>
#include <linux/sched.h>
#include <linux/string.h>
#include <linux/timekeeping.h>
#include <asm/local.h>

#include "clock.h"
#include "uapi/control.h"
#include "uapi/ring.h"

struct rs_ring {
	/* What every record touches. */
	struct rs_line clock;
	u64 time; /* of the last record */
	u64 recorded;
	void *next; /* where the next record goes */
	struct rs_cursor *shared_head;
	u32 head;
	u32 tid; /* the task that the reader takes to be current */
	u32 limit[RS_TIERS]; /* how far each tier may move the head, in this block */
	bool busy;
	struct rs_block *block; /* the one being written */

	void *data;
	const struct rs_cursor *shared_tail;
	u32 size;
	u32 woken_at; /* the tail when the reader was last woken */
	struct rs_cpu_state announced;
	u64 refused;
	local_t nested;
	struct irq_work wakeup;
};

DECLARE_PER_CPU_ALIGNED(struct rs_ring, rs_rings);

/* What a probe knows of the state of interrupts. Finding out costs a tenth of a record. */
enum rs_irqs { RS_IRQS_UNKNOWN, RS_IRQS_MASKED, RS_IRQS_ENABLED };

struct rs_slot {
	void *fields;
	struct rs_ring *ring;
	enum rs_irqs irqs;
	unsigned long irq_flags;
	u32 size;
};

void rs_ring_init(struct rs_ring *ring, void (*wake_reader)(struct irq_work *));
void rs_ring_allow_records(bool allow);
u32 __cold rs_ring_make_room(struct rs_ring *ring, enum rs_tier tier, u32 size, u64 now);
void rs_ring_set_status(struct rs_ring *ring, enum rs_cpu_status status);
bool rs_ring_wants_reader(const struct rs_ring *ring);

static inline u64 rs_ring_lost(const struct rs_ring *ring)
{
	return ring->refused + (unsigned long)local_read(&ring->nested);
}

static __always_inline void rs_ring_claim(struct rs_ring *ring)
{
	WRITE_ONCE(ring->busy, true);
	barrier(); /* An NMI must see the flag before any change to the ring. */
}

static __always_inline void rs_ring_release(struct rs_ring *ring)
{
	barrier(); /* ... and every change before it sees the flag cleared. */
	WRITE_ONCE(ring->busy, false);
}

/* Lets a reader that wants only identity stop short of the block's end. */
static __always_inline void rs_ring_note_identity(struct rs_ring *ring)
{
	ring->block->last_identity = ring->head % RS_BLOCK_SIZE;
}

static __always_inline void rs_ring_advance(struct rs_ring *ring, u32 size)
{
	const u32 head = ring->head + size;

	ring->next += size;
	ring->head = head;
	/* Barrier A in uapi/ring.h; pairs with the collector's ring_load_head(). */
	smp_store_release(&ring->shared_head->position, head);
}

static __always_inline void rs_mask(struct rs_slot *slot, enum rs_irqs irqs)
{
	slot->irqs = irqs;
	if (irqs == RS_IRQS_UNKNOWN)
		raw_local_irq_save(slot->irq_flags);
	else if (IS_ENABLED(CONFIG_PROVE_LOCKING))
		WARN_ON_ONCE(raw_irqs_disabled() != (irqs == RS_IRQS_MASKED));
	if (irqs == RS_IRQS_ENABLED)
		raw_local_irq_disable();
}

static __always_inline void rs_unmask(const struct rs_slot *slot)
{
	if (slot->irqs == RS_IRQS_UNKNOWN)
		raw_local_irq_restore(slot->irq_flags);
	else if (slot->irqs == RS_IRQS_ENABLED)
		raw_local_irq_enable();
}

static __always_inline bool __rs_reserve(struct rs_slot *slot, enum rs_type type, u32 text_room,
					 enum rs_irqs irqs)
{
	const enum rs_tier tier = rs_format(type).tier;
	struct rs_ring *ring;
	u64 now, delta;

	/* Newer kernels call probes preemptible: mask before choosing the ring. */
	rs_mask(slot, irqs);
	ring = raw_cpu_ptr(&rs_rings);
	if (unlikely(ring->busy)) {
		local_inc(&ring->nested);
		goto unmask;
	}
	rs_ring_claim(ring);
	slot->ring = ring;
	slot->size = sizeof(u32) + rs_format(type).size + text_room;

	now = rs_clock_read(&ring->clock);
	delta = now - ring->time;
	/* A clock that stood still or stepped back fails the first test too. */
	if (unlikely(delta - 1 >= RS_MAX_DELTA || ring->tid != current->pid ||
		     (s32)(ring->limit[tier] - ring->head) < (s32)slot->size)) {
		delta = rs_ring_make_room(ring, tier, slot->size, now);
		if (!delta)
			goto release;
	}
	if (tier == RS_TIER_IDENTITY)
		rs_ring_note_identity(ring);
	ring->time += delta;
	slot->fields = ring->next + sizeof(u32);
	*(u32 *)ring->next = RS_HEADER(type, delta);
	return true;

release:
	rs_ring_release(ring);
unmask:
	rs_unmask(slot);
	return false;
}

/*
 * Gives the event's slot->fields, to be filled completely and then committed.
 * Returns false if the record is not wanted. Any loss has been counted.
 */
static __always_inline bool rs_reserve(struct rs_slot *slot, enum rs_type type)
{
	return __rs_reserve(slot, type, 0, RS_IRQS_UNKNOWN);
}

/* Lays out text at @to, which must have RS_TEXT_ROOM(size) bytes. */
static __always_inline void rs_put_text(u32 *to, const char *text, u32 size)
{
	to[RS_TEXT_ROOM(size) / sizeof(u32) - 1] = 0;
	to[0] = size;
	memcpy(&to[1], text, size);
}

/* As rs_reserve(), for an event with up to RS_MAX_TEXT bytes of text. */
static __always_inline bool rs_reserve_text(struct rs_slot *slot, enum rs_type type,
					    const char *text, u32 size)
{
	if (!__rs_reserve(slot, type, RS_TEXT_ROOM(size), RS_IRQS_UNKNOWN))
		return false;
	rs_put_text(slot->fields + rs_format(type).size, text, size);
	return true;
}

static __always_inline void rs_commit(struct rs_slot *slot)
{
	slot->ring->recorded++;
	rs_ring_advance(slot->ring, slot->size);
	rs_ring_release(slot->ring);
	rs_unmask(slot);
}

/* Records an event whose fields are ready. Returns false if it was not wanted. */
static __always_inline bool rs_record(enum rs_type type, const void *fields)
{
	struct rs_slot slot;

	if (!rs_reserve(&slot, type))
		return false;
	memcpy(slot.fields, fields, rs_format(type).size);
	rs_commit(&slot);
	return true;
}

/* As rs_record(), with text. */
static __always_inline void rs_record_text(enum rs_type type, const void *fields, const void *text,
					   u32 size)
{
	struct rs_slot slot;

	if (!rs_reserve_text(&slot, type, text, size))
		return;
	memcpy(slot.fields, fields, rs_format(type).size);
	rs_commit(&slot);
}

#define RS_NO_FIELDS (&(struct rs_nothing){})

static __always_inline u32 rs_irq_context(void)
{
	if (likely(in_task()))
		return 0;
	return hardirq_count() || in_nmi() ? RS_IN_HARDIRQ : RS_IN_SOFTIRQ;
}

#endif
