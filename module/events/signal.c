// SPDX-License-Identifier: GPL-2.0-only
/* The group "signal": signals as they are sent and delivered. */
#include <linux/sched/signal.h>

#include "../probes.h"

/* Returns the si_code of @info, which may be one of two special values and no pointer. */
static int code_of(const struct kernel_siginfo *info)
{
	if (info == SEND_SIG_NOINFO)
		return SI_USER;
	if (info == SEND_SIG_PRIV)
		return SI_KERNEL;
	return info->si_code;
}

static void probe_generate(void *capture, int number, struct kernel_siginfo *info,
			   struct task_struct *target, int is_for_group, int result)
{
	const struct rs_signal fields = {
		.tid = target->pid,
		.code = code_of(info),
		.number = number,
		.is_for_group = !!is_for_group,
		.result = result,
	};

	rs_record_about(capture, RS_SIGNAL_SEND, &fields, target);
}

static void probe_deliver(void *capture, int number, struct kernel_siginfo *info,
			  struct k_sigaction *action)
{
	const struct rs_signal fields = {
		.tid = current->pid,
		.code = code_of(info),
		.number = number,
	};

	rs_record(capture, RS_SIGNAL_TAKE, &fields);
}

static struct rs_probe probes[] = {
	RS_PROBE(RS_SIGNAL_SEND, signal_generate, probe_generate),
	RS_PROBE(RS_SIGNAL_TAKE, signal_deliver, probe_deliver),
};

const struct rs_group rs_signal_group = { .probes = probes, .count = ARRAY_SIZE(probes) };
