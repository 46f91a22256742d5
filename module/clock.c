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

#include "clock.h"

/* A timebase is valid for 2^27 to 2^28 ns: longer than a tick, but too short to overflow. */
#define LIFETIME_SHIFT 27

/*
 * The sequence count is odd while the timebase changes. It starts at 2 so that a zeroed
 * copy is stale, even on a system where no timebase is ever published.
 */
u32 rs_timebase_seq ____cacheline_aligned = 2;
static struct rs_timebase timebase;
static bool asleep;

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

u64 rs_clock_read_slowly(struct rs_timebase *copy)
{
	u64 time;

	if (copy_timebase(copy) && rs_timebase_read(copy, &time))
		return time;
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
}

bool rs_clock_is_counter(void)
{
	return READ_ONCE(timebase.max_cycles);
}

static int follow_timekeeper(struct notifier_block *block, unsigned long was_set, void *data)
{
	struct rs_timebase new = { 0 };
	u32 mult, shift;

	if (rs_read_timekeeper(data, &new.cycles, &new.time, &mult, &shift) &&
	    shift <= RS_TIMEBASE_SHIFT) {
		new.mult = (u64)mult << (RS_TIMEBASE_SHIFT - shift);
		new.max_cycles = BIT_ULL(LIFETIME_SHIFT + RS_TIMEBASE_SHIFT - ilog2(new.mult));
	}
	publish(&new);
	return NOTIFY_OK;
}

static struct notifier_block timekeeper_notifier = { .notifier_call = follow_timekeeper };

void rs_clock_start(void)
{
	rs_clock_set_asleep(false);
	pvclock_gtod_register_notifier(&timekeeper_notifier);
}

void rs_clock_stop(void)
{
	pvclock_gtod_unregister_notifier(&timekeeper_notifier);
	publish(&(struct rs_timebase){ 0 });
}
