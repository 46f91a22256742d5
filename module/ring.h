/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The writer's side of the per-CPU rings. uapi/ring.h has the protocol.
 *
 * A probe calls rs_record() if its fields are ready, or else fills them in place:
 *
 *	if (!rs_reserve(capture, &slot, RS_WAKING))
 *		return;
 *	*(struct rs_waking *)slot.fields = ...;
 *	rs_commit(&slot);
 *
 * A function that needs a value after a call must save registers, which costs a tenth of a record.
 * So the busiest probes first use rs_try_reserve(), which calls nothing. If that fails, they end
 * by calling a slower function, which starts again with rs_reserve().
 *
 * A ring has one writer, its own CPU with interrupts masked, and so needs no lock and no
 * atomic operation. A writer that nests all the same, from an NMI, finds the ring busy and
 * counts its record as lost.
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

#include "blackbox/store.h"
#include "capture.h"
#include "clock.h"
#include "count.h"
#include "uapi/control.h"
#include "uapi/ring.h"

/* Who is writing a ring. The two share a word, so that the fast path tests both at once. */
union rs_writer {
	struct {
		u32 tid; /* the task that the reader takes to be current */
		u32 is_busy; /* a record is being written */
	};
	u64 both;
};

struct rs_ring {
	/* The fast path uses these. */
	struct rs_timebase clock;
	u64 time; /* of the last record */
	struct rs_count recorded; /* how many events have been committed */
	void *next; /* where the next record goes */
	void *limit[RS_TIERS]; /* how far each tier may move @next, in this block */
	struct rs_cursor *shared_head;
	u32 origin; /* added to @next, this gives the head's position */
	union rs_writer writer;
	struct rs_box_ring *box; /* where each record is copied to; NULL but for the black box */
	struct rs_block *block; /* the one being written */

	/* These are seldom used. */
	struct rs_capture *capture;
	struct rs_pieces *data; /* NULL if there was no memory when the CPU came online */
	const struct rs_cursor *shared_tail;
	u32 size;
	u32 woken_at; /* the tail when the reader was last woken */
	struct rs_cpu_state announced; /* the last RS_CPU_STATE in the ring */
	struct rs_count refused; /* events lost for lack of room */
	local_t nested; /* events lost because the ring was busy */
	struct irq_work wakeup;
} ____cacheline_aligned;

/*
 * What a probe knows about the state of interrupts. One that knows need not save the flags,
 * which costs a tenth of a record.
 */
enum rs_irqs { RS_IRQS_UNKNOWN, RS_IRQS_MASKED, RS_IRQS_ENABLED };

/* A record between rs_reserve() and rs_commit(). It lives on the stack. */
struct rs_slot {
	void *fields; /* in the ring, for the probe to fill */
	struct rs_ring *ring;
	enum rs_irqs irqs;
	unsigned long irq_flags;
	u32 size; /* of the whole record; a probe may reduce it */

	/* A probe may set these to what its record mentions, for the black box to name. */
	struct task_struct *task;
	unsigned long caller; /* a return address */
};

/* Sets up the ring of @cpu, but for its memory. */
void rs_ring_init(struct rs_capture *capture, unsigned int cpu);

/*
 * The slow path of rs_reserve(), for a record of @size bytes at the time @now. Returns the
 * time delta, never 0, with which it may be written at ring->next; or 0 if it is refused.
 *
 * It is here that a ring notices that its capture has been opened or closed. A record that a
 * closed ring refuses is not counted as lost.
 */
u32 __cold rs_ring_make_room(struct rs_ring *ring, enum rs_tier tier, u32 size, u64 now);

/* The slow path of rs_refuse_early(), for a @tier that is in a gap. */
bool __cold rs_ring_refuse_again(struct rs_ring *ring, enum rs_tier tier);

/*
 * Returns true, and counts a loss, if records of @type are being dropped and there is still no
 * room. That spares an overloaded CPU the making of a costly record. Interrupts must be masked.
 */
static __always_inline bool rs_refuse_early(struct rs_capture *capture, enum rs_type type)
{
	struct rs_ring *ring = raw_cpu_ptr(capture->rings);
	const enum rs_tier tier = rs_format(type).tier;

	return unlikely(tier < ring->announced.dropped_below) && rs_ring_refuse_again(ring, tier);
}

/* As rs_record(), but dated @time. Interrupts must be masked. */
void rs_ring_record_at(struct rs_capture *capture, enum rs_type type, const void *fields, u64 time);

/* Tells a black box that the wall clock has been set. Interrupts must be masked. */
void rs_ring_record_clocks(struct rs_capture *capture, const struct rs_box_clocks *clocks);

/*
 * Records the CPU's @status if it has changed, and ends the gap of any tier that has room
 * again. Call it on the ring's CPU with interrupts masked, or while that CPU is offline.
 */
void rs_ring_set_status(struct rs_ring *ring, enum rs_cpu_status status);

/* Returns whether @ring is full enough to be worth draining. Any CPU may call it. */
bool rs_ring_wants_reader(const struct rs_ring *ring);

/* Returns whether @ring has room for a tier that it is dropping. Any CPU may call it. */
bool rs_ring_can_resume(const struct rs_ring *ring);

/* Returns how many events @ring has dropped. Any CPU may call it. */
static inline u64 rs_ring_lost(const struct rs_ring *ring)
{
	return rs_count_read(&ring->refused) + (unsigned long)local_read(&ring->nested);
}

/* Keeps NMIs out of @ring, until rs_ring_release(). */
static __always_inline void rs_ring_claim(struct rs_ring *ring)
{
	WRITE_ONCE(ring->writer.is_busy, true);
	barrier(); /* Set the flag before any change. Pairs with its tests, in an NMI. */
}

static __always_inline void rs_ring_release(struct rs_ring *ring)
{
	barrier(); /* Finish every change before clearing the flag. Pairs with the same tests. */
	WRITE_ONCE(ring->writer.is_busy, false);
}

/*
 * Notes in the block's header that the next record is of RS_TIER_IDENTITY. A flight
 * recorder may want only those, and can then skip what follows the last one.
 */
static __always_inline void rs_ring_mark_identity(struct rs_ring *ring)
{
	ring->block->last_identity = ring->next - (void *)ring->block;
}

/* Publishes to the collector all that has been written, up to @end. */
static __always_inline void rs_ring_advance(struct rs_ring *ring, void *end)
{
	const u32 head = (unsigned long)end + ring->origin;

	ring->next = end;
	/* Barrier A in uapi/ring.h. Pairs with the collector's ring_load_head(). */
	smp_store_release(&ring->shared_head->position, head);
}

/* Masks interrupts as cheaply as @irqs allows. Kernels with lockdep check that @irqs is true. */
static __always_inline void rs_slot_mask_irqs(struct rs_slot *slot, enum rs_irqs irqs)
{
	slot->irqs = irqs;
	slot->irq_flags = 0;
	if (irqs == RS_IRQS_UNKNOWN)
		raw_local_irq_save(slot->irq_flags);
	else if (IS_ENABLED(CONFIG_PROVE_LOCKING))
		WARN_ON_ONCE(raw_irqs_disabled() != (irqs == RS_IRQS_MASKED));
	if (irqs == RS_IRQS_ENABLED)
		raw_local_irq_disable();
}

static __always_inline void rs_slot_unmask_irqs(const struct rs_slot *slot)
{
	if (slot->irqs == RS_IRQS_UNKNOWN)
		raw_local_irq_restore(slot->irq_flags);
	else if (slot->irqs == RS_IRQS_ENABLED)
		raw_local_irq_enable();
}

/* Masks interrupts, and finds this CPU's ring. */
static __always_inline void rs_slot_find_ring(struct rs_slot *slot, struct rs_capture *capture,
					      enum rs_irqs irqs)
{
	/* Newer kernels call probes with preemption on, so mask before choosing the ring. */
	rs_slot_mask_irqs(slot, irqs);
	slot->ring = raw_cpu_ptr(capture->rings);
}

/*
 * Returns whether @ring is not busy, and its reader knows the current task. An NMI cannot undo
 * that, since it releases the ring and records for the same task.
 */
static __always_inline bool rs_ring_is_ours(const struct rs_ring *ring)
{
	const union rs_writer ours = { .tid = current->pid, .is_busy = false };

	return likely(ring->writer.both == ours.both);
}

/* Returns whether a record can follow the last, @delta later, without rs_ring_make_room(). */
static __always_inline bool rs_ring_is_ready(const struct rs_ring *ring, enum rs_type type,
					     u32 size, u64 delta)
{
	/* The subtraction wraps, and so also catches a clock that stood still or stepped back. */
	return likely(delta - 1 < RS_MAX_DELTA) &&
	       likely(ring->next + size <= ring->limit[rs_format(type).tier]);
}

static __always_inline void rs_slot_open(struct rs_slot *slot, enum rs_type type, u32 size,
					 u64 delta)
{
	struct rs_ring *ring = slot->ring;

	if (rs_format(type).tier == RS_TIER_IDENTITY)
		rs_ring_mark_identity(ring);
	ring->time += delta;
	slot->fields = ring->next + sizeof(u32);
	slot->size = size;
	slot->task = NULL;
	slot->caller = 0;
	*(u32 *)ring->next = RS_HEADER(type, delta);
}

/* As rs_reserve(), with @text_room more bytes after the fields, and a known state of @irqs. */
static __always_inline bool __rs_reserve(struct rs_capture *capture, struct rs_slot *slot,
					 enum rs_type type, u32 text_room, enum rs_irqs irqs)
{
	const u32 size = sizeof(u32) + rs_format(type).size + text_room;
	u64 now, delta;

	rs_slot_find_ring(slot, capture, irqs);
	/* A ring is busy only while interrupts are masked. */
	if (irqs != RS_IRQS_ENABLED && unlikely(slot->ring->writer.is_busy)) {
		local_inc(&slot->ring->nested);
		goto unmask;
	}
	rs_ring_claim(slot->ring);
	now = rs_clock_read(&slot->ring->clock);
	delta = now - slot->ring->time;
	if (!rs_ring_is_ready(slot->ring, type, size, delta) ||
	    unlikely(slot->ring->writer.tid != current->pid)) {
		delta = rs_ring_make_room(slot->ring, rs_format(type).tier, size, now);
		if (!delta)
			goto release;
	}
	rs_slot_open(slot, type, size, delta);
	return true;

release:
	rs_ring_release(slot->ring);
unmask:
	rs_slot_unmask_irqs(slot);
	return false;
}

/* As __rs_reserve(), but where that would call a function, this does nothing and returns false. */
static __always_inline bool rs_try_reserve(struct rs_capture *capture, struct rs_slot *slot,
					   enum rs_type type, u32 text_room, enum rs_irqs irqs)
{
	const u32 size = sizeof(u32) + rs_format(type).size + text_room;
	u64 now;

	rs_slot_find_ring(slot, capture, irqs);
	if (!rs_ring_is_ours(slot->ring))
		goto unmask;
	rs_ring_claim(slot->ring);
	if (!rs_clock_try_read(&slot->ring->clock, &now) ||
	    !rs_ring_is_ready(slot->ring, type, size, now - slot->ring->time))
		goto release;
	rs_slot_open(slot, type, size, now - slot->ring->time);
	return true;

release:
	rs_ring_release(slot->ring);
unmask:
	rs_slot_unmask_irqs(slot);
	return false;
}

/*
 * Returns the capture for which rs_try_reserve() has failed. A probe that passes this to its slower
 * function need not keep its own argument, which spares it a register.
 */
static __always_inline struct rs_capture *rs_slot_capture(const struct rs_slot *slot)
{
	return slot->ring->capture;
}

/*
 * Reserves a record of @type. The caller must fill every byte of slot->fields and call
 * rs_commit(); interrupts are masked in between. Returns false if the record is refused, in
 * which case any loss has been counted.
 */
static __always_inline bool rs_reserve(struct rs_capture *capture, struct rs_slot *slot,
				       enum rs_type type)
{
	return __rs_reserve(capture, slot, type, 0, RS_IRQS_UNKNOWN);
}

/* Writes @text at @to, with its size and its padding. It takes RS_TEXT_ROOM(@size) bytes. */
static __always_inline void rs_put_text(u32 *to, const char *text, u32 size)
{
	to[RS_TEXT_ROOM(size) / sizeof(u32) - 1] = 0;
	to[0] = size;
	memcpy(&to[1], text, size);
}

/* As rs_reserve(), for an event with up to RS_MAX_TEXT bytes of text. */
static __always_inline bool rs_reserve_text(struct rs_capture *capture, struct rs_slot *slot,
					    enum rs_type type, const char *text, u32 size)
{
	if (!__rs_reserve(capture, slot, type, RS_TEXT_ROOM(size), RS_IRQS_UNKNOWN))
		return false;
	rs_put_text(slot->fields + rs_format(type).size, text, size);
	/* Interrupts and markers have text, so the black box soon sees a change of priority. */
	slot->task = current;
	return true;
}

/* The slow end of rs_commit(), for the black box. It takes the slot's members in registers. */
void rs_commit_to_box(struct rs_ring *ring, u32 size, struct task_struct *task,
		      unsigned long caller, enum rs_irqs irqs, unsigned long irq_flags);

/* Copies the record to the black box, unless that needs a call. Returns whether it did. */
static __always_inline bool rs_try_copy_to_box(const struct rs_slot *slot)
{
	/* Reading it anew lets the fast path test it without loading it. */
	struct rs_box_ring *place = READ_ONCE(slot->ring->box);

	if (!__builtin_constant_p(slot->size) || slot->size > RS_BOX_MAX_INLINE)
		return false;
	if (slot->task && unlikely(!rs_box_has_task(place, slot->task)))
		return false;
	/* The collector looks a return address up one byte back. */
	if (slot->caller && unlikely(!rs_box_is_at_home(place->box, slot->caller - 1)))
		return false;
	__rs_box_store(place, slot->fields - sizeof(u32), slot->size);
	return true;
}

/* Publishes a reserved record, and restores interrupts. */
static __always_inline void rs_commit(struct rs_slot *slot)
{
	struct rs_ring *ring = slot->ring;

	rs_count_inc(&ring->recorded);
	rs_ring_advance(ring, slot->fields - sizeof(u32) + slot->size);
	if (unlikely(ring->box) && !rs_try_copy_to_box(slot)) {
		rs_commit_to_box(ring, slot->size, slot->task, slot->caller, slot->irqs,
				 slot->irq_flags);
		return;
	}
	rs_ring_release(ring);
	rs_slot_unmask_irqs(slot);
}

/*
 * Records an event of @type with a copy of @fields, which mention @task unless that is NULL.
 * Returns false if it was refused.
 */
bool rs_record_about(struct rs_capture *capture, enum rs_type type, const void *fields,
		     struct task_struct *task);

/* As rs_record_about(), for @fields that mention no task. */
static __always_inline bool rs_record(struct rs_capture *capture, enum rs_type type,
				      const void *fields)
{
	return rs_record_about(capture, type, fields, NULL);
}

/* As rs_record(), with up to RS_MAX_TEXT bytes of text. */
void rs_record_text(struct rs_capture *capture, enum rs_type type, const void *fields,
		    const void *text, u32 size);

/*
 * The same three, for events that come often. They are faster, but each use adds about 2 KiB to
 * the module.
 */
static __always_inline bool rs_record_about_inline(struct rs_capture *capture, enum rs_type type,
						   const void *fields, struct task_struct *task)
{
	struct rs_slot slot;

	if (!rs_reserve(capture, &slot, type))
		return false;
	memcpy(slot.fields, fields, rs_format(type).size);
	slot.task = task;
	rs_commit(&slot);
	return true;
}

static __always_inline bool rs_record_inline(struct rs_capture *capture, enum rs_type type,
					     const void *fields)
{
	return rs_record_about_inline(capture, type, fields, NULL);
}

static __always_inline void rs_record_text_inline(struct rs_capture *capture, enum rs_type type,
						  const void *fields, const void *text, u32 size)
{
	struct rs_slot slot;

	if (!rs_reserve_text(capture, &slot, type, text, size))
		return;
	memcpy(slot.fields, fields, rs_format(type).size);
	rs_commit(&slot);
}

/* The @fields of an event that has none. */
#define RS_NO_FIELDS (&(struct rs_nothing){})

/* Returns RS_IN_HARDIRQ (in an NMI too), RS_IN_SOFTIRQ, or 0 in a task. */
static __always_inline u32 rs_irq_context(void)
{
	if (likely(in_task()))
		return 0;
	if (hardirq_count() || in_nmi())
		return RS_IN_HARDIRQ;
	return RS_IN_SOFTIRQ;
}

#endif
