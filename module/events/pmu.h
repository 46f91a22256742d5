/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads hardware counters at each switch, and records what the leaving task has added to them. */
#ifndef RS_PMU_H
#define RS_PMU_H

#include <linux/errno.h>

#include "../capture.h"

#ifdef CONFIG_PERF_EVENTS
/* Adds the counter with this enum perf_hw_id. Returns 0 or a negative errno. */
int rs_pmu_add(struct rs_capture *capture, u32 id);

/* Records the counts of the tasks that are running, which no switch has yet. */
void rs_pmu_sample(struct rs_capture *capture);

void rs_pmu_remove_all(struct rs_capture *capture);
#else
static inline int rs_pmu_add(struct rs_capture *capture, u32 id)
{
	return -ENOPKG;
}

static inline void rs_pmu_sample(struct rs_capture *capture)
{
}

static inline void rs_pmu_remove_all(struct rs_capture *capture)
{
}
#endif

#endif
