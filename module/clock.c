// SPDX-License-Identifier: GPL-2.0-only
/*
 * Keeps the timebase up to date. The timekeeper calls our notifier at every tick, NTP
 * adjustment, change of clocksource and resume.
 *
 * The timebase is guarded like a seqcount, except that a reader never retries, since it may
 * have interrupted the writer. It calls ktime_get_boot_fast_ns() instead.
 */
#include <linux/ktime.h>
#include <linux/log2.h>
#include <linux/sched/clock.h>

#include "buffers.h"
#include "clock.h"

/* A timebase is valid for 2^27 to 2^28 ns: longer than a tick, but too short to overflow. */
#define LIFETIME_SHIFT 27

/* The counter's time and the kernel's are rounded differently. */
#define MAX_DISAGREEMENT_NS 100

/* After a jump of the clock, other CPUs may date records by its old value for this long. */
#define JUMP_SETTLES_NS (100 * NSEC_PER_USEC)

/*
 * The sequence count is odd while the timebase changes. It starts at 2 so that a zeroed
 * copy is stale, even on a system where no timebase is ever published.
 */
u32 rs_timebase_seq ____cacheline_aligned = 2;
static struct rs_timebase timebase;
static bool asleep;
static bool has_disagreed; /* some CPU's counter has told another time than the kernel */
static u64 boot_offset; /* as the timekeeper last gave it */
static u64 jumped_at; /* see struct rs_log_clock */

/* While the notifier is registered, the timekeeper's lock keeps other writers out. */
static void publish(const struct rs_timebase *new)
{
	if (!new->max_cycles && !timebase.max_cycles)
		return;
	WRITE_ONCE(rs_timebase_seq, rs_timebase_seq + 1);
	/* The odd count must be visible before the new values. Pairs with copy_timebase(). */
	smp_wmb();
	timebase = *new;
	/* The values must be visible before the even count. Pairs with copy_timebase(). */
	smp_store_release(&rs_timebase_seq, rs_timebase_seq + 1);
}

/* Returns false, and leaves @copy alone, if there is no usable timebase just now. */
static bool copy_timebase(struct rs_timebase *copy)
{
	/* Pairs with the release in publish(). */
	const u32 seq = smp_load_acquire(&rs_timebase_seq);
	struct rs_timebase seen;

	if (!READ_ONCE(timebase.max_cycles) || READ_ONCE(asleep) || seq & 1)
		return false;
	seen = data_race(timebase);
	/*
	 * If that read saw any new value, the next sees a new count. Pairs with the smp_wmb() in
	 * publish().
	 */
	smp_rmb();
	if (READ_ONCE(rs_timebase_seq) != seq)
		return false;
	seen.seq = seq;
	*copy = seen;
	return true;
}

/*
 * Returns whether this CPU's counter tells the kernel's time. The kernel may be using another: on
 * 32-bit ARM it reads the physical counter if the firmware has not set up the virtual one.
 */
static bool counter_agrees(const struct rs_timebase *copy)
{
	const u64 before = ktime_get_boot_fast_ns();
	u64 time = 0;
	const bool is_in_range = rs_timebase_read(copy, &time);
	const u64 after = ktime_get_boot_fast_ns();

	if (is_in_range && time + MAX_DISAGREEMENT_NS >= before &&
	    time <= after + MAX_DISAGREEMENT_NS)
		return true;
	/* A timebase that is out of date proves nothing about the counter. */
	if (copy->seq == READ_ONCE(rs_timebase_seq) && after - copy->time < BIT(LIFETIME_SHIFT))
		WRITE_ONCE(has_disagreed, true);
	return false;
}

/* A copy is zeroed whenever it cannot be used, and is checked before it is used again. */
u64 rs_clock_read_slowly(struct rs_timebase *copy)
{
	const bool is_checked = copy->max_cycles;
	u64 time;

	if (copy_timebase(copy) && (is_checked || counter_agrees(copy)) &&
	    rs_timebase_read(copy, &time))
		return time;
	copy->seq = 0;
	copy->max_cycles = 0;
	return ktime_get_boot_fast_ns();
}

/*
 * During a suspend the counter may run on or restart, while the timekeeper stands still.
 * The timekeeper's last update before it makes every copy stale, and this flag keeps them
 * from being refreshed.
 */
void rs_clock_set_asleep(bool is_asleep)
{
	WRITE_ONCE(asleep, is_asleep);
	jumped_at = local_clock();
}

void rs_clock_read_log(struct rs_log_clock *result)
{
	u64 closest = U64_MAX;

	/* An interrupt may come between two readings, so this takes the closest of a few pairs. */
	for (int i = 0; i < 3; i++) {
		const u64 before = ktime_get_boot_fast_ns();
		const u64 log_time = local_clock();
		const u64 width = ktime_get_boot_fast_ns() - before;

		if (width < closest) {
			closest = width;
			*result = (struct rs_log_clock){ before + width / 2, log_time, jumped_at };
		}
	}
}

bool rs_clock_is_counter(void)
{
	return READ_ONCE(timebase.max_cycles) && !READ_ONCE(has_disagreed);
}

/*
 * Where no clock runs during a suspend, the kernel learns its length only when the RTC resumes, and
 * adds it while every CPU is at work. That time must be nobody's, so it is recorded as a suspend.
 */
static void record_jump(struct rs_capture *capture, const struct rs_timekeeping *now)
{
	const u64 start = ktime_get_mono_fast_ns() + boot_offset + JUMP_SETTLES_NS;
	const u64 end = now->monotonic + now->boot_offset;

	if (start >= end)
		return;
	rs_ring_record_at(capture, RS_SLEEP, &(struct rs_phase){ .is_start = true }, start);
	rs_ring_record_at(capture, RS_SLEEP, &(struct rs_phase){ .is_start = false }, end);
}

static void record_setting(const struct rs_timekeeping *now)
{
	const bool has_jumped = now->boot_offset > boot_offset;
	const struct rs_box_clocks clocks = {
		.time = now->monotonic + now->boot_offset,
		.realtime_offset = now->real_offset - now->boot_offset,
		.monotonic_offset = -now->boot_offset,
	};
	struct rs_capture *capture;

	if (has_jumped)
		jumped_at = local_clock();
	rcu_read_lock();
	list_for_each_entry_rcu(capture, &rs_live_captures, live_link)
	{
		if (has_jumped)
			record_jump(capture, now);
		rs_ring_record_clocks(capture, &clocks);
	}
	rcu_read_unlock();
}

static int follow_timekeeper(struct notifier_block *block, unsigned long was_set, void *data)
{
	const struct rs_timekeeping now = rs_read_timekeeper(data);
	struct rs_timebase new = { .cycles = now.cycles, .time = now.monotonic + now.boot_offset };

	if (now.is_counter && now.shift <= RS_TIMEBASE_SHIFT) {
		new.mult = (u64)now.mult << (RS_TIMEBASE_SHIFT - now.shift);
		new.max_cycles = BIT_ULL(LIFETIME_SHIFT + RS_TIMEBASE_SHIFT - ilog2(new.mult));
	}
	publish(&new);
	if ((was_set || now.boot_offset > boot_offset) && !READ_ONCE(asleep))
		record_setting(&now);
	boot_offset = now.boot_offset;
	return NOTIFY_OK;
}

static struct notifier_block timekeeper_notifier = { .notifier_call = follow_timekeeper };

void rs_clock_start(void)
{
	rs_clock_set_asleep(false);
	WRITE_ONCE(has_disagreed, false);
	boot_offset = U64_MAX;
	pvclock_gtod_register_notifier(&timekeeper_notifier);
}

void rs_clock_stop(void)
{
	pvclock_gtod_unregister_notifier(&timekeeper_notifier);
	publish(&(struct rs_timebase){ 0 });
}
