// SPDX-License-Identifier: GPL-2.0-only
/*
 * The slow path of a ring: new blocks, long pauses, running out of room, and rare events.
 */
#include <linux/sizes.h>

#include "memory.h"
#include "ring.h"
#include "wakeup.h"

#define CONTEXT_ROOM (sizeof(u32) + sizeof(struct rs_context))

/* The reader is woken at a quarter of a ring, or this much, which bounds its bursts of work. */
#define MAX_WATERMARK SZ_256K

static u32 head_of(const struct rs_ring *ring)
{
	return (unsigned long)ring->next + ring->origin;
}

/* Returns the bytes left in the open block. It is 0 at a boundary, where none is open. */
static u32 room_in_block(const struct rs_ring *ring)
{
	const u32 room = -head_of(ring) % RS_BLOCK_SIZE;

	if (ring->box)
		return room - min_t(u32, room, RS_BOX_SPARE);
	return room;
}

/* Lets tier @first and those above it use the fast path, up to the end of this block. */
static void admit_tiers_from(struct rs_ring *ring, u8 first)
{
	u8 tier;

	for (tier = 0; tier < RS_TIERS; tier++)
		ring->limit[tier] = ring->next + (tier < first ? 0 : room_in_block(ring));
}

void rs_ring_init(struct rs_capture *capture, unsigned int cpu)
{
	struct rs_ring *ring = per_cpu_ptr(capture->rings, cpu);

	*ring = (struct rs_ring){
		.origin = RS_FIRST_POSITION,
		.capture = capture,
		.size = capture->ring_size,
		.woken_at = U32_MAX,
		.recorded = RS_COUNT_ZERO,
		.refused = RS_COUNT_ZERO,
	};
	if (capture->box && cpu < capture->box->ring_count)
		ring->box = &capture->box->rings[cpu];
	admit_tiers_from(ring, RS_TIERS);
	rs_wakeup_init(&ring->wakeup);
}

/*
 * Returns the start of the block that the collector is reading. User space writes the tail,
 * so it is never used as an address: it only decides whether to drop. A bad value makes the
 * ring look full, or spoils the collector's own data.
 */
static u32 read_tail(const struct rs_ring *ring)
{
	/* Barrier D in uapi/ring.h. Pairs with the collector's ring_store_tail(). */
	return round_down(smp_load_acquire(&ring->shared_tail->position), RS_BLOCK_SIZE);
}

bool rs_ring_wants_reader(const struct rs_ring *ring)
{
	return READ_ONCE(ring->shared_head->position) - read_tail(ring) >=
	       min_t(u32, ring->size / 4, MAX_WATERMARK);
}

/* Returns the lowest tier for which there is room, or RS_TIERS if the ring is full. */
static u8 first_tier_with_room(const struct rs_ring *ring)
{
	/* How full the ring may be before each tier is dropped. */
	static const u8 sixteenths[RS_TIERS] = {
		[RS_TIER_BULK] = 11,
		[RS_TIER_DEVICE] = 13,
		[RS_TIER_SCHED] = 15,
		[RS_TIER_IDENTITY] = 16,
	};
	/* Two blocks are spare: one for the last records admitted, and one to announce the gap. */
	const u32 sixteenth = (ring->size - 2 * RS_BLOCK_SIZE) / 16;
	const u32 used = READ_ONCE(ring->shared_head->position) - read_tail(ring);
	u8 tier;

	/* The black box overwrites its oldest records, and so is never full. */
	if (ring->box)
		return 0;
	for (tier = 0; tier < RS_TIERS; tier++) {
		/*
		 * A dropped tier resumes late, so that there are a few long gaps and not many short
		 * ones.
		 */
		u32 margin = tier < READ_ONCE(ring->announced.dropped_below) ? 2 : 0;

		if (used <= (sixteenths[tier] - margin) * sixteenth)
			break;
	}
	return tier;
}

bool rs_ring_can_resume(const struct rs_ring *ring)
{
	const u8 dropped_below = READ_ONCE(ring->announced.dropped_below);

	return dropped_below && first_tier_with_room(ring) < dropped_below;
}

static void wake_reader_if_due(struct rs_ring *ring)
{
	const u32 tail = read_tail(ring);

	/* One wakeup for each tail is enough. */
	if (tail != ring->woken_at && rs_ring_wants_reader(ring)) {
		ring->woken_at = tail;
		irq_work_queue(&ring->wakeup);
	}
}

/* Ends the open block, and starts the next one. */
static void open_block(struct rs_ring *ring)
{
	const u32 position = round_up(head_of(ring), RS_BLOCK_SIZE);

	if (ring->box)
		rs_box_end_block(ring);
	else if (position != head_of(ring))
		*(u32 *)ring->next = RS_HEADER(RS_BLOCK_END, 0);
	ring->block = rs_memory_at(ring->data, position & (ring->size - 1));
	ring->origin = position - (unsigned long)ring->block;
	*ring->block = (struct rs_block){
		.position = position,
		.context = { .time = ring->time, .tid = ring->writer.tid },
		.state = ring->announced,
	};
	rs_ring_advance(ring, ring->block + 1);
	rs_count_checkpoint(&ring->recorded);

	if (ring->box)
		rs_box_begin_block(ring);
	else
		wake_reader_if_due(ring);
}

/* Writes a record without text, for which the caller has made room. */
static void append(struct rs_ring *ring, enum rs_type type, u32 delta, const void *fields)
{
	const u32 size = sizeof(u32) + rs_format(type).size;
	u32 *record = ring->next;

	*record = RS_HEADER(type, delta);
	memcpy(record + 1, fields, rs_format(type).size);
	ring->time += delta;
	rs_ring_advance(ring, ring->next + size);
	if (ring->box)
		rs_box_store(ring->box, record, size);
}

/*
 * Makes the ring ready for a record of @size bytes from task @tid, with a new block or an
 * RS_CONTEXT if need be. Returns the time delta for its header.
 */
static u32 prepare(struct rs_ring *ring, u32 size, u32 tid, u64 now)
{
	/* Perfetto orders by time alone, so no two records on a CPU share one. */
	now = max(now, ring->time + 1);

	if (ring->box)
		size += RS_BOX_NAMING_ROOM;
	if (room_in_block(ring) < CONTEXT_ROOM + size)
		open_block(ring);
	if (tid != ring->writer.tid || now - ring->time > RS_MAX_DELTA) {
		ring->time = now - 1;
		ring->writer.tid = tid;
		append(ring, RS_CONTEXT, 0, &(struct rs_context){ .time = ring->time, .tid = tid });
		if (ring->box)
			rs_box_name_task(ring, current);
	}
	return now - ring->time;
}

/* Writes an RS_CPU_STATE, if @status or @dropped_below differs from the last one's. */
static void announce(struct rs_ring *ring, enum rs_cpu_status status, u8 dropped_below, u64 now)
{
	/* An offline CPU's ring is written by another CPU, whose current task is not its own. */
	const bool is_local = ring == raw_cpu_ptr(ring->capture->rings);
	struct rs_cpu_state state = { .status = status, .dropped_below = dropped_below };
	u32 delta, tid = 0;

	if (status == ring->announced.status && dropped_below == ring->announced.dropped_below)
		return;
	/* A full ring has room for just one record that says so. */
	if (dropped_below == RS_TIERS && ring->announced.dropped_below == RS_TIERS)
		return;

	state.lost = rs_ring_lost(ring);
	if (is_local) {
		state.prio = current->prio;
		tid = current->pid;
	}
	delta = prepare(ring, sizeof(u32) + sizeof(state), tid, now);
	rs_ring_mark_identity(ring);
	append(ring, RS_CPU_STATE, delta, &state);
	ring->announced = state;
}

static void refuse(struct rs_ring *ring)
{
	rs_count_inc(&ring->refused);
	rs_count_checkpoint(&ring->refused);
}

u32 rs_ring_make_room(struct rs_ring *ring, enum rs_tier tier, u32 size, u64 now)
{
	u32 delta = 0;
	u8 first_with_room, dropped_below;

	if (!READ_ONCE(ring->capture->is_open))
		return 0;
	if (!ring->data) {
		refuse(ring);
		return 0;
	}

	first_with_room = first_tier_with_room(ring);
	/* A gap opens only when a record is really dropped. */
	dropped_below = min(first_with_room, ring->announced.dropped_below);
	if (tier < first_with_room)
		dropped_below = max_t(u8, dropped_below, tier + 1);
	announce(ring, RS_CPU_RECORDING, dropped_below, now);

	if (tier < first_with_room)
		refuse(ring);
	else
		delta = prepare(ring, size, current->pid, now);
	admit_tiers_from(ring, first_with_room);
	return delta;
}

bool rs_ring_refuse_again(struct rs_ring *ring, enum rs_tier tier)
{
	if (ring->writer.is_busy || !READ_ONCE(ring->capture->is_open) ||
	    tier >= first_tier_with_room(ring))
		return false;
	rs_ring_claim(ring);
	refuse(ring);
	rs_ring_release(ring);
	return true;
}

void rs_commit_to_box(struct rs_ring *ring, u32 size, struct task_struct *task,
		      unsigned long caller, enum rs_irqs irqs, unsigned long irq_flags)
{
	struct rs_box_ring *place = ring->box;

	__rs_box_store(place, ring->next - size, size);
	if (task && unlikely(!rs_box_has_task(place, task)))
		rs_box_name_task(ring, task);
	if (caller)
		rs_box_name_function(place->box, caller - 1);
	rs_ring_release(ring);
	rs_slot_unmask_irqs(&(struct rs_slot){ .irqs = irqs, .irq_flags = irq_flags });
}

bool rs_record_about(struct rs_capture *capture, enum rs_type type, const void *fields,
		     struct task_struct *task)
{
	return rs_record_about_inline(capture, type, fields, task);
}

void rs_record_text(struct rs_capture *capture, enum rs_type type, const void *fields,
		    const void *text, u32 size)
{
	rs_record_text_inline(capture, type, fields, text, size);
}

void rs_ring_record_at(struct rs_capture *capture, enum rs_type type, const void *fields, u64 time)
{
	const struct rs_format format = rs_format(type);
	struct rs_ring *ring = raw_cpu_ptr(capture->rings);
	u32 delta;

	if (ring->writer.is_busy) {
		local_inc(&ring->nested);
		return;
	}
	rs_ring_claim(ring);
	delta = rs_ring_make_room(ring, format.tier, sizeof(u32) + format.size, time);
	if (delta) {
		if (format.tier == RS_TIER_IDENTITY)
			rs_ring_mark_identity(ring);
		rs_count_inc(&ring->recorded);
		append(ring, type, delta, fields);
	}
	rs_ring_release(ring);
}

void rs_ring_record_clocks(struct rs_capture *capture, const struct rs_box_clocks *clocks)
{
	struct rs_ring *ring = raw_cpu_ptr(capture->rings);

	if (!ring->box || ring->writer.is_busy)
		return;
	rs_ring_claim(ring);
	if (rs_ring_make_room(ring, RS_TIER_IDENTITY, sizeof(u32) + sizeof(*clocks), clocks->time))
		rs_box_store_clocks(ring, clocks);
	rs_ring_release(ring);
}

void rs_ring_set_status(struct rs_ring *ring, enum rs_cpu_status status)
{
	u8 first_with_room, dropped_below;

	if (!ring->data)
		return;

	rs_ring_claim(ring);
	first_with_room = first_tier_with_room(ring);
	/* No record is dropped here, so a gap only narrows, unless the ring is quite full. */
	dropped_below = min(first_with_room, ring->announced.dropped_below);
	if (first_with_room == RS_TIERS)
		dropped_below = RS_TIERS;
	announce(ring, status, dropped_below, ktime_get_boot_fast_ns());
	/* The next record takes the slow path, and announces any change. */
	admit_tiers_from(ring, RS_TIERS);
	rs_ring_release(ring);
}
