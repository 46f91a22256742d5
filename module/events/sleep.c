// SPDX-License-Identifier: GPL-2.0-only
/*
 * The tracepoint suspend_resume has some twenty call sites, which the kernel patches without a
 * pause. Nothing else in a capture's start holds up a real-time thread for as long. So the probe
 * is attached only on a system that has begun a suspend since the module was loaded.
 */
#include <linux/suspend.h>
#include <xen/xen.h>

#include "../buffers.h"
#include "../probes.h"
#include "sleep.h"

/* Guards the three flags. A suspend waits for it, so it is never held for long. */
static DEFINE_MUTEX(lock);
static bool is_wanted, may_suspend, is_attached;

static void record_sleep(bool is_start)
{
	struct rs_capture *capture;

	rs_clock_set_asleep(is_start);
	rcu_read_lock();
	list_for_each_entry_rcu(capture, &rs_live_captures, live_link)
	{
		if (rs_capture_has(capture, RS_SLEEP))
			rs_record(capture, RS_SLEEP, &(struct rs_phase){ .is_start = is_start });
	}
	rcu_read_unlock();
}

/*
 * Marks where the clocks stop and restart, between which CLOCK_BOOTTIME jumps.
 * Suspend-to-idle does that in timekeeping_freeze, and deeper states between
 * syscore_suspend and syscore_resume. A suspend that fails may skip the latter, but still
 * reaches dpm_resume_noirq.
 */
static void probe_sleep(void *unused, const char *step, int value, bool is_start)
{
	const char *syscore_step = is_start ? "syscore_suspend" : "syscore_resume";

	if (!strcmp(step, "timekeeping_freeze") || !strcmp(step, syscore_step))
		record_sleep(is_start);
	else if (is_start && !strcmp(step, "dpm_resume_noirq"))
		record_sleep(false);
}

static struct rs_probe probe = RS_PROBE(RS_SLEEP, suspend_resume, probe_sleep);

/* If this fails, clock.c still records the suspend, from the clock's jump. */
static void attach_if_due(void)
{
	if (is_wanted && may_suspend && !is_attached)
		is_attached = !rs_probes_attach_extra(NULL, &probe, 1);
}

void rs_sleep_set_wanted(bool wanted)
{
	mutex_lock(&lock);
	is_wanted = wanted;
	attach_if_due();
	if (!is_wanted && is_attached) {
		rs_probes_detach_extra(NULL, &probe, 1);
		is_attached = false;
	}
	mutex_unlock(&lock);
}

/* The first call comes as a suspend is prepared, before any task is frozen. */
static int follow_power(struct notifier_block *block, unsigned long action, void *unused)
{
	mutex_lock(&lock);
	may_suspend = true;
	attach_if_due();
	mutex_unlock(&lock);
	return NOTIFY_OK;
}

static struct notifier_block power_notifier = { .notifier_call = follow_power };

int rs_sleep_init(void)
{
	/* Xen suspends its guests without notice. */
	may_suspend = xen_domain();
	return register_pm_notifier(&power_notifier);
}

void rs_sleep_exit(void)
{
	unregister_pm_notifier(&power_notifier);
	/* The probe has been detached, but a CPU that was being unplugged may still be in it. */
	tracepoint_synchronize_unregister();
	synchronize_rcu();
}
