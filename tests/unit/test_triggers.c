// SPDX-License-Identifier: MIT
/* Which waits the trigger monitor measures, through losses and races. */
#include "unit.h"

#include "record/trigger_monitor.h"

#define AUDIO 10
#define HOG 20

static struct trigger_monitor monitor;
static struct trigger triggers[2];
static uint64_t fired_latency;

static void fire(void *context, const struct event *event)
{
	fired_latency = ((const struct rs_trigger *)event->fields)->latency;
}

static int set_up(void **state)
{
	fired_latency = 0;
	trigger_parse(&triggers[0], "wakeup:5ms");
	trigger_parse(&triggers[1], "block:5ms");
	trigger_monitor_init(&monitor, triggers, ARRAY_SIZE(triggers), 2, fire, NULL);
	return 0;
}

static void watch_only(const char *condition)
{
	trigger_monitor_destroy(&monitor);
	assert_int_equal(trigger_parse(&triggers[0], condition), 0);
	trigger_monitor_init(&monitor, triggers, 1, 2, fire, NULL);
}

static int tear_down(void **state)
{
	trigger_monitor_destroy(&monitor);
	return 0;
}

/* At @ms, task @tid_ has an event of type RS_@id whose fields are a struct rs_@kind. */
#define TAKE(ms, tid_, id, kind, ...)                                   \
	trigger_monitor_take(&monitor,                                  \
			     &(struct event){ .time = NS_PER_MS * (ms), \
					      .tid = (tid_),            \
					      .type = RS_##id,          \
					      .fields = &(struct rs_##kind){ __VA_ARGS__ } })

static void drop_below(uint64_t ms, enum rs_tier tier)
{
	TAKE(ms, HOG, CPU_STATE, cpu_state, .status = RS_CPU_RECORDING, .dropped_below = tier);
}

static void wakeups_are_measured_while_only_markers_are_dropped(void **state)
{
	TAKE(1, HOG, WAKING, waking, .tid = AUDIO);
	TAKE(1, HOG, BLOCK_ISSUE, request, .id = 1, .op = RS_OP_READ);
	drop_below(2, RS_TIER_SCHED);
	TAKE(9, HOG, SWITCH, switch, .next_tid = AUDIO);
	assert_int_equal(fired_latency, 8 * NS_PER_MS);

	drop_below(10, RS_TIER_BULK);
	TAKE(20, HOG, BLOCK_COMPLETE, completion, .request.id = 1);
	assert_int_equal(fired_latency, 8 * NS_PER_MS);
}

static void a_wakeup_across_lost_switches_is_not(void **state)
{
	TAKE(1, HOG, WAKING, waking, .tid = AUDIO);
	drop_below(2, RS_TIER_IDENTITY);
	drop_below(3, RS_TIER_BULK);
	TAKE(9, HOG, SWITCH, switch, .next_tid = AUDIO);
	assert_int_equal(fired_latency, 0);
}

static void an_early_waking_counts_only_if_it_was_still_under_way(void **state)
{
	TAKE(1, HOG, SWITCH, switch, .next_tid = AUDIO);
	TAKE(2, 30, WAKING, waking, .tid = AUDIO);
	TAKE(3, AUDIO, SWITCH, switch, .next_tid = HOG, .prev_state = 1);
	TAKE(20, HOG, SWITCH, switch, .next_tid = AUDIO);
	assert_int_equal(fired_latency, 0);

	TAKE(21, 30, WAKING, waking, .tid = AUDIO);
	TAKE(22, AUDIO, SWITCH, switch, .next_tid = HOG, .prev_state = 1 | RS_STATE_IS_WAKING);
	trigger_monitor_catch_up(&monitor, 2022 * NS_PER_MS);
	assert_int_equal(fired_latency, 2 * NS_PER_S);
}

static void a_bio_that_has_gone_to_another_disk_is_not_stuck(void **state)
{
	TAKE(1, HOG, BIO_QUEUE, request, .id = 1, .op = RS_OP_READ);
	TAKE(9, HOG, BIO_REMAP, request, .id = 1);
	trigger_monitor_catch_up(&monitor, 5 * NS_PER_S);
	assert_int_equal(fired_latency, 0);
}

/* At @ms, a timer that was due at @due_ms wakes AUDIO. */
static void wake_by_timer(uint64_t ms, uint64_t due_ms)
{
	TAKE(ms, HOG, HRTIMER_ENTRY, callback, .due = due_ms * NS_PER_MS,
	     .irq_context = RS_IN_HARDIRQ);
	TAKE(ms, HOG, WAKING, waking, .tid = AUDIO, .irq_context = RS_IN_HARDIRQ);
	TAKE(ms, HOG, HRTIMER_EXIT, callback_end, RS_IN_HARDIRQ);
}

static void lateness_counts_from_the_due_time(void **state)
{
	watch_only("timer:5ms");
	TAKE(1, AUDIO, SWITCH, switch, .next_tid = HOG, .prev_state = 1);
	TAKE(2, HOG, WAKING, waking, .tid = AUDIO);
	TAKE(9, HOG, SWITCH, switch, .next_tid = AUDIO);
	assert_int_equal(fired_latency, 0);

	TAKE(10, AUDIO, SWITCH, switch, .next_tid = HOG, .prev_state = 1);
	wake_by_timer(24, 20);
	TAKE(27, HOG, SWITCH, switch, .next_tid = AUDIO);
	assert_int_equal(fired_latency, 7 * NS_PER_MS);
}

static void only_runnable_counts_a_preemption(void **state)
{
	TAKE(1, AUDIO, SWITCH, switch, .next_tid = HOG, .prev_state = RS_STATE_PREEMPTED);
	TAKE(9, HOG, SWITCH, switch, .next_tid = AUDIO, .prev_state = 1);
	assert_int_equal(fired_latency, 0);

	watch_only("runnable:5ms");
	TAKE(11, AUDIO, SWITCH, switch, .next_tid = HOG, .prev_state = RS_STATE_PREEMPTED);
	TAKE(19, HOG, SWITCH, switch, .next_tid = AUDIO, .prev_state = 1);
	assert_int_equal(fired_latency, 8 * NS_PER_MS);
}

static void an_interruptible_sleep_blocks_only_a_named_thread(void **state)
{
	watch_only("blocked:5ms");
	TAKE(1, AUDIO, SWITCH, switch, .next_tid = HOG, .prev_state = 1);
	TAKE(9, HOG, WAKING, waking, .tid = AUDIO);
	assert_int_equal(fired_latency, 0);

	watch_only("blocked:5ms:audio");
	TAKE(10, AUDIO, TASK_RENAME, task, .tid = AUDIO, .comm = "audio");
	TAKE(11, AUDIO, SWITCH, switch, .next_tid = HOG, .prev_state = 1);
	wake_by_timer(30, 30);
	TAKE(30, HOG, SWITCH, switch, .next_tid = AUDIO);
	assert_int_equal(fired_latency, 0);

	TAKE(31, AUDIO, SWITCH, switch, .next_tid = HOG, .prev_state = 1);
	TAKE(40, HOG, WAKING, waking, .tid = AUDIO);
	assert_int_equal(fired_latency, 9 * NS_PER_MS);
}

static void a_preempted_softirq_counts_only_while_it_runs(void **state)
{
	watch_only("softirq:5ms:NET_RX");
	TAKE(1, HOG, SOFTIRQ_ENTRY, irq, 3);
	TAKE(2, HOG, SOFTIRQ_SWITCH, softirq_switch, .next_tid = AUDIO);
	TAKE(20, AUDIO, SOFTIRQ_SWITCH, softirq_switch, .next_tid = HOG);
	assert_int_equal(fired_latency, 0);
	TAKE(26, HOG, SOFTIRQ_EXIT, irq, 3);
	assert_int_equal(fired_latency, 6 * NS_PER_MS);
}

#define with_monitor(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		with_monitor(wakeups_are_measured_while_only_markers_are_dropped),
		with_monitor(a_wakeup_across_lost_switches_is_not),
		with_monitor(an_early_waking_counts_only_if_it_was_still_under_way),
		with_monitor(a_bio_that_has_gone_to_another_disk_is_not_stuck),
		with_monitor(lateness_counts_from_the_due_time),
		with_monitor(only_runnable_counts_a_preemption),
		with_monitor(an_interruptible_sleep_blocks_only_a_named_thread),
		with_monitor(a_preempted_softirq_counts_only_while_it_runs),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
