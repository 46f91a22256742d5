// SPDX-License-Identifier: GPL-2.0-only
/* A cpufreq driver for a guest, whose CPUs have none. */
#include <linux/cpufreq.h>
#include <linux/module.h>

static struct cpufreq_frequency_table speeds[] = {
	{ .frequency = 400000 },
	{ .frequency = 1200000 },
	{ .frequency = CPUFREQ_TABLE_END },
};

static int init_policy(struct cpufreq_policy *policy)
{
	policy->freq_table = speeds;
	policy->cur = speeds[0].frequency;
	return 0;
}

static int set_speed(struct cpufreq_policy *policy, unsigned int index)
{
	return 0;
}

static struct cpufreq_driver two_speeds = {
	.name = "two_speeds",
	.init = init_policy,
	.verify = cpufreq_generic_frequency_table_verify,
	.target_index = set_speed,
};

module_driver(two_speeds, cpufreq_register_driver, cpufreq_unregister_driver);
MODULE_DESCRIPTION("Two speeds that change nothing");
MODULE_LICENSE("GPL");
