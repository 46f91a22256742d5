// SPDX-License-Identifier: GPL-2.0-only
/*
 * The slow path of a ring: new blocks, long pauses, and running out of room.
 */
#include <linux/sizes.h>

#include "ring.h"

#define CONTEXT_ROOM (sizeof(u32) + sizeof(struct rs_context))

/* Bounds the burst of work that one wakeup gives the collector. */
#define MAX_WATERMARK SZ_256K

DEFINE_PER_CPU_ALIGNED(struct rs_ring, rs_rings);

/* Probes attach one by one. This makes them all start, and stop, together. */
static bool records_allowed;

void rs_ring_allow_records(bool allow)
{
	WRITE_ONCE(records_allowed, allow);
}

static u32 room_in_block(const struct rs_ring *ring)
{
	return -ring->head % RS_BLOCK_SIZE;
}

static void admit_tiers_from(struct rs_ring *ring, u8 first)
{
	u8 tier;

	for (tier = 0; tier < RS_TIERS; tier++)
		ring->limit[tier] = ring->head + (tier < first ? 0 : room_in_block(ring));
}

void rs_ring_init(struct rs_ring *ring, void (*wake_reader)(struct irq_work *))
{
	*ring = (struct rs_ring){ .head = RS_FIRST_POSITION, .woken_at = U32_MAX };
	admit_tiers_from(ring, RS_TIERS);
	init_irq_work(&ring->wakeup, wake_reader);
}

/*
 * User space writes the tail, so it only ever decides whether to drop. Nonsense
 * makes the ring look full or spoils the reader's own data, and nothing more.
 */
static u32 read_tail(const struct rs_ring *ring)
{
	/* Barrier D in uapi/ring.h; pairs with the collector's ring_store_tail(). */
	return round_down(smp_load_acquire(&ring->shared_tail->position), RS_BLOCK_SIZE);
}

bool rs_ring_wants_reader(const struct rs_ring *ring)
{
	return READ_ONCE(ring->shared_head->position) - read_tail(ring) >=
	       min_t(u32, ring->size / 4, MAX_WATERMARK);
}

/* Returns how many tiers, from the lowest, there is no room for. */
static u8 tiers_without_room(const struct rs_ring *ring)
{
	static const u8 sixteenths[RS_TIERS] = {
		[RS_TIER_BULK] = 11,
		[RS_TIER_DEVICE] = 13,
		[RS_TIER_SCHED] = 15,
		[RS_TIER_IDENTITY] = 16,
	};
	/* One block for the last records to be admitted, one to say so in. */
	const u32 sixteenth = (ring->size - 2 * RS_BLOCK_SIZE) / 16;
	const u32 used = ring->head - read_tail(ring);
	u8 tier;

	for (tier = 0; tier < RS_TIERS; tier++) {
		/* Resuming late turns a stutter of gaps into a few long ones. */
		u32 margin = tier < ring->announced.dropped_below ? 2 : 0;

		if (used <= (sixteenths[tier] - margin) * sixteenth)
			break;
	}
	return tier;
}

static void open_block(struct rs_ring *ring)
{
	const u32 unused = room_in_block(ring);
	u32 tail;

	if (unused)
		*(u32 *)ring->next = RS_HEADER(RS_BLOCK_END, 0);
	ring->head += unused;
	ring->next = ring->block = ring->data + (ring->head & (ring->size - 1));
	*ring->block = (struct rs_block){
		.position = ring->head,
		.context = { .time = ring->time, .tid = ring->tid },
		.state = ring->announced,
	};
	rs_ring_advance(ring, sizeof(*ring->block));

	/* Not wake_up(): the caller may hold a runqueue's lock. */
	tail = read_tail(ring);
	if (tail != ring->woken_at && rs_ring_wants_reader(ring)) {
		ring->woken_at = tail;
		irq_work_queue(&ring->wakeup);
	}
}

static void append(struct rs_ring *ring, enum rs_type type, u32 delta, const void *fields)
{
	*(u32 *)ring->next = RS_HEADER(type, delta);
	memcpy(ring->next + sizeof(u32), fields, rs_format(type).size);
	ring->time += delta;
	rs_ring_advance(ring, sizeof(u32) + rs_format(type).size);
}

/* Readies the ring for @size bytes from task @tid, and returns their time delta. */
static u32 prepare(struct rs_ring *ring, u32 size, u32 tid, u64 now)
{
	/* Perfetto orders by time alone, so no two records on a CPU share one. */
	now = max(now, ring->time + 1);

	if (room_in_block(ring) < CONTEXT_ROOM + size)
		open_block(ring);
	if (tid != ring->tid || now - ring->time > RS_MAX_DELTA) {
		ring->time = now - 1;
		ring->tid = tid;
		append(ring, RS_CONTEXT, 0, &(struct rs_context){ .time = ring->time, .tid = tid });
	}
	return now - ring->time;
}

static void announce(struct rs_ring *ring, enum rs_cpu_status status, u8 dropped_below, u64 now)
{
	/* Another CPU speaks for an offline one, where nothing runs. */
	const bool is_local = ring == raw_cpu_ptr(&rs_rings);
	const struct rs_cpu_state state = {
		.lost = rs_ring_lost(ring),
		.status = status,
		.dropped_below = dropped_below,
		.prio = is_local ? current->prio : 0,
	};
	u32 delta;

	if (status == ring->announced.status && dropped_below == ring->announced.dropped_below)
		return;
	/* There is room to say that the ring is full, but only once. */
	if (dropped_below == RS_TIERS && ring->announced.dropped_below == RS_TIERS)
		return;

	delta = prepare(ring, sizeof(u32) + sizeof(state), is_local ? current->pid : 0, now);
	rs_ring_note_identity(ring);
	append(ring, RS_CPU_STATE, delta, &state);
	ring->announced = state;
}

/*
 * Returns the time delta, never 0, with which a record of @size bytes may be
 * written at ring->next; or 0 if it is refused.
 */
u32 rs_ring_make_room(struct rs_ring *ring, enum rs_tier tier, u32 size, u64 now)
{
	u32 delta = 0;
	u8 full, dropped_below;

	if (!READ_ONCE(records_allowed))
		return 0;
	if (!ring->data) {
		ring->refused++;
		return 0;
	}

	full = tiers_without_room(ring);
	/* A gap opens only when a record is really dropped. */
	dropped_below = min(full, ring->announced.dropped_below);
	if (tier < full)
		dropped_below = max_t(u8, dropped_below, tier + 1);
	announce(ring, RS_CPU_RECORDING, dropped_below, now);

	if (tier < full)
		ring->refused++;
	else
		delta = prepare(ring, size, current->pid, now);
	admit_tiers_from(ring, full);
	return delta;
}

/*
 * Says what the CPU is doing, and ends any gap that can be ended. Call it on
 * the ring's CPU with interrupts masked, or while that CPU is offline.
 */
void rs_ring_set_status(struct rs_ring *ring, enum rs_cpu_status status)
{
	u8 full;

	if (!ring->data)
		return;

	rs_ring_claim(ring);
	full = tiers_without_room(ring);
	announce(ring, status, full == RS_TIERS ? full : min(full, ring->announced.dropped_below),
		 ktime_get_boot_fast_ns());
	/* The next record takes the slow path, and announces any change. */
	admit_tiers_from(ring, RS_TIERS);
	rs_ring_release(ring);
}
