/* SPDX-License-Identifier: MIT */
/* The kernel's softirqs, by their vectors. */
#ifndef MODEL_SOFTIRQS_H
#define MODEL_SOFTIRQS_H

#include "base/base.h"

enum softirq {
	SOFTIRQ_HI,
	SOFTIRQ_TIMER,
	SOFTIRQ_NET_TX,
	SOFTIRQ_NET_RX,
	SOFTIRQ_BLOCK,
	SOFTIRQ_IRQ_POLL,
	SOFTIRQ_TASKLET,
	SOFTIRQ_SCHED,
	SOFTIRQ_HRTIMER,
	SOFTIRQ_RCU,
	NR_SOFTIRQS
};

/* Returns the name that the kernel has for a softirq. */
static inline const char *softirq_name(uint64_t vector)
{
	static const char *const names[NR_SOFTIRQS] = { "HI",	   "TIMER",    "NET_TX",  "NET_RX",
							"BLOCK",   "IRQ_POLL", "TASKLET", "SCHED",
							"HRTIMER", "RCU" };

	if (vector >= NR_SOFTIRQS)
		return "UNKNOWN";
	return names[vector];
}

#endif
