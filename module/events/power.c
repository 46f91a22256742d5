// SPDX-License-Identifier: GPL-2.0-only
/*
 * The group "power": CPU frequencies, idle states and the steps of suspend. RS_SLEEP, which
 * is always recorded, comes from sleep.c.
 */
#include <linux/cpufreq.h>

#include "../probes.h"

#define MAX_STEP_NAME 64

static void probe_frequency(void *capture, unsigned int khz, unsigned int cpu)
{
	rs_record(capture, RS_FREQUENCY, &(struct rs_cpu_power){ .cpu = cpu, .state = khz });
}

/* Records each CPU's present frequency, which under a steady load may never change. */
static void sample_frequencies(struct rs_capture *capture)
{
	unsigned int cpu, khz;

	if (!rs_capture_has(capture, RS_FREQUENCY))
		return;
	for_each_online_cpu(cpu) {
		khz = cpufreq_quick_get(cpu);
		if (khz)
			probe_frequency(capture, khz, cpu);
	}
}

static void probe_idle(void *capture, unsigned int state, unsigned int cpu)
{
	rs_record_inline(capture, RS_IDLE, &(struct rs_cpu_power){ .cpu = cpu, .state = state });
}

static void probe_step(void *capture, const char *step, int value, bool is_start)
{
	rs_record_text(capture, RS_SUSPEND,
		       &(struct rs_phase){ .value = value, .is_start = is_start }, step,
		       strnlen(step, MAX_STEP_NAME));
}

static struct rs_probe probes[] = {
	RS_PROBE(RS_FREQUENCY, cpu_frequency, probe_frequency),
	RS_PROBE(RS_IDLE, cpu_idle, probe_idle),
	RS_PROBE(RS_SUSPEND, suspend_resume, probe_step),
};

const struct rs_group rs_power_group = {
	.probes = probes,
	.count = ARRAY_SIZE(probes),
	.other_events = RS_EVENT_LIST(RS_SLEEP),
	.sample = sample_frequencies,
};
