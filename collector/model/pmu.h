/* SPDX-License-Identifier: MIT */
/* The hardware counters that every architecture's perf has names for. */
#ifndef MODEL_PMU_H
#define MODEL_PMU_H

#include "base/text.h"

/* These have the values of the kernel's enum perf_hw_id. */
enum pmu_event { PMU_CYCLES, PMU_INSTRUCTIONS, PMU_EVENTS = 10 };

/* Their names, as perf has them. A thread's counter track has the same. */
extern const char *const pmu_event_names[PMU_EVENTS];

/* Returns the counter called @name, or -1. */
int pmu_event_find(const char *name);

#endif
