// SPDX-License-Identifier: GPL-2.0-only
/*
 * Follows the timekeeper, which reports every tick, slew, change of clocksource
 * and resume. A reader never waits: in doubt it asks the kernel for the time.
 */
#include <linux/ktime.h>
#include <linux/log2.h>

#include "clock.h"

/* A line serves for 2^27 to 2^28 ns: longer than a tick, and short of an overflow. */
#define SPAN_SHIFT 27

/* Odd while the line changes. It stays off a new copy's 0 if there is never a counter. */
u32 rs_line_version ____cacheline_aligned = 2;
static struct rs_line line;
static bool asleep;

/* The timekeeper's lock keeps other writers out, while the notifier is registered. */
static void publish(const struct rs_line *new)
{
	if (!new->span && !line.span)
		return;
	WRITE_ONCE(rs_line_version, rs_line_version + 1);
	smp_wmb(); /* Pairs with the smp_rmb() in copy_line(). */
	line = *new;
	/* Pairs with the acquire in copy_line(). */
	smp_store_release(&rs_line_version, rs_line_version + 1);
}

static bool copy_line(struct rs_line *copy)
{
	const u32 version = smp_load_acquire(&rs_line_version); /* See publish(). */
	struct rs_line seen;

	if (!READ_ONCE(line.span) || READ_ONCE(asleep) || version & 1)
		return false;
	seen = data_race(line);
	smp_rmb(); /* If that saw any of a new line, the next load sees a new version. */
	if (READ_ONCE(rs_line_version) != version)
		return false;
	seen.version = version;
	*copy = seen;
	return true;
}

u64 rs_clock_read_slowly(struct rs_line *copy)
{
	u64 time;

	if (copy_line(copy) && rs_line_read(copy, &time))
		return time;
	return ktime_get_boot_fast_ns();
}

/*
 * In a suspend the counter may run on, or start again, while the clock stands
 * still. The timekeeper's last update before it makes every ring see this.
 */
void rs_clock_set_asleep(bool is_asleep)
{
	WRITE_ONCE(asleep, is_asleep);
}

bool rs_clock_is_counter(void)
{
	return READ_ONCE(line.span);
}

static int follow_timekeeper(struct notifier_block *block, unsigned long was_set, void *data)
{
	struct rs_line new = { 0 };
	u32 mult, shift;

	if (rs_read_timekeeper(data, &new.cycles, &new.time, &mult, &shift) &&
	    shift <= RS_SLOPE_SHIFT) {
		new.slope = (u64)mult << (RS_SLOPE_SHIFT - shift);
		new.span = BIT_ULL(SPAN_SHIFT + RS_SLOPE_SHIFT - ilog2(new.slope));
	}
	publish(&new);
	return NOTIFY_OK;
}

static struct notifier_block follower = { .notifier_call = follow_timekeeper };

void rs_clock_start(void)
{
	rs_clock_set_asleep(false);
	pvclock_gtod_register_notifier(&follower);
}

void rs_clock_stop(void)
{
	pvclock_gtod_unregister_notifier(&follower);
	publish(&(struct rs_line){ 0 });
}
