// SPDX-License-Identifier: GPL-2.0-only
/* Races and preemptions that are rare by chance, and certain here. */
#include <linux/completion.h>
#include <linux/delay.h>
#include <linux/interrupt.h>
#include <linux/kthread.h>
#include <linux/sched.h>
#include <linux/tracepoint.h>
#include <linux/version.h>

#include "gadget.h"

/* A real-time thread, which runs one function on one CPU. */
struct helper {
	void (*run)(void);
	struct task_struct *task;
	struct completion is_done;
};

static unsigned long length_ms;
static DECLARE_COMPLETION(go);

static int run_helper(void *data)
{
	struct helper *helper = data;

	helper->run();
	complete(&helper->is_done);
	while (!kthread_should_stop())
		schedule_timeout_interruptible(1);
	return 0;
}

static void start_helper(struct helper *helper, const char *name, unsigned int cpu)
{
	init_completion(&helper->is_done);
	helper->task = kthread_create(run_helper, helper, "%s", name);
	BUG_ON(IS_ERR(helper->task));
	kthread_bind(helper->task, cpu);
	sched_set_fifo(helper->task);
	wake_up_process(helper->task);
}

static void stop_helper(struct helper *helper)
{
	wait_for_completion(&helper->is_done);
	kthread_stop(helper->task);
}

/* A long step of the clock is another's time. */
void gadget_work_for(unsigned long ms)
{
	u64 left = ms * NSEC_PER_MSEC, last = ktime_get_ns();

	while (left) {
		const u64 step = ktime_get_ns() - last;

		last += step;
		if (step < NSEC_PER_MSEC)
			left -= min(step, left);
	}
}

static struct task_struct *sleeper;
static DECLARE_COMPLETION(waker_runs);
static bool is_ready, is_awaited, is_leaving, has_waking;

/* Runs before any tracer's probe, and keeps the sleeper on its CPU until its waking is traced. */
static void hold_switch(void *data, bool preempt, struct task_struct *prev, struct task_struct *next
#if LINUX_VERSION_CODE >= KERNEL_VERSION(5, 18, 0)
			,
			unsigned int state
#endif
)
{
	if (prev != READ_ONCE(sleeper) || preempt)
		return;
	WRITE_ONCE(is_leaving, true);
	while (!READ_ONCE(has_waking))
		cpu_relax();
	WRITE_ONCE(sleeper, NULL);
}

/* Runs after any tracer's probe. */
static void note_waking(void *data, struct task_struct *task)
{
	if (task == READ_ONCE(sleeper))
		WRITE_ONCE(has_waking, true);
}

static void set_probe(struct tracepoint *site, void *is_on)
{
	const bool is_switch = !strcmp(site->name, "sched_switch");
	void *probe = is_switch ? (void *)hold_switch : (void *)note_waking;

	if (!is_switch && strcmp(site->name, "sched_waking"))
		return;
	if (is_on)
		tracepoint_probe_register_prio(site, probe, NULL, is_switch ? INT_MAX : 0);
	else
		tracepoint_probe_unregister(site, probe, NULL);
}

static void sleep_behind_hog(void)
{
	wait_for_completion(&waker_runs);
	complete(&go);
	WRITE_ONCE(is_ready, true);
	while (!READ_ONCE(is_awaited))
		cpu_relax();
	set_current_state(TASK_UNINTERRUPTIBLE);
	WRITE_ONCE(sleeper, current);
	schedule();
}

static void hog(void)
{
	wait_for_completion(&go);
	gadget_work_for(length_ms);
}

/* The sleeper holds its run queue's lock until it is woken. No interrupt here may wait for that. */
static void wake_sleeper(void)
{
	complete(&waker_runs);
	while (!READ_ONCE(is_ready))
		cpu_relax();
	local_irq_disable();
	WRITE_ONCE(is_awaited, true);
	while (!READ_ONCE(is_leaving))
		cpu_relax();
	wake_up_process(READ_ONCE(sleeper));
	local_irq_enable();
}

/* "sleeper" is woken before it has left CPU 1, and then waits for that CPU. */
void gadget_wake_early(unsigned long wait)
{
	struct helper helpers[] = { { hog }, { sleep_behind_hog }, { wake_sleeper } };

	length_ms = wait;
	is_ready = is_awaited = is_leaving = has_waking = false;
	for_each_kernel_tracepoint(set_probe, &is_leaving);
	start_helper(&helpers[0], "hog", 1);
	start_helper(&helpers[1], "sleeper", 1);
	start_helper(&helpers[2], "waker", 0);
	for (size_t i = 0; i < ARRAY_SIZE(helpers); i++)
		stop_helper(&helpers[i]);
	for_each_kernel_tracepoint(set_probe, NULL);
	tracepoint_synchronize_unregister();
}

static void preempt_for_long(void)
{
	wait_for_completion(&go);
	gadget_work_for(10 * length_ms);
}

static void run_tasklet(struct tasklet_struct *tasklet)
{
	gadget_work_for(length_ms / 2);
	complete(&go);
	gadget_work_for(length_ms / 2);
}

/* On PREEMPT_RT, a tasklet of @length is preempted for ten times as long. */
void gadget_preempt_softirq(unsigned long length)
{
	static DECLARE_TASKLET(tasklet, run_tasklet);
	struct helper helper = { preempt_for_long };

	length_ms = length;
	start_helper(&helper, "preemptor", 0);
	local_bh_disable();
	tasklet_schedule(&tasklet);
	local_bh_enable();
	stop_helper(&helper);
	tasklet_kill(&tasklet);
}

static DEFINE_SPINLOCK(lock);

static noinline void gadget_want_lock(void)
{
	wait_for_completion(&go);
	spin_lock(&lock);
	spin_unlock(&lock);
}

/* On PREEMPT_RT, "wanter" sleeps for @length on a spinlock. */
void gadget_hold_spinlock(unsigned long length)
{
	struct helper helper = { gadget_want_lock };

	start_helper(&helper, "wanter", 0);
	spin_lock(&lock);
	complete(&go);
	gadget_work_for(length);
	spin_unlock(&lock);
	stop_helper(&helper);
}
