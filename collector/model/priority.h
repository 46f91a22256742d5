/* SPDX-License-Identifier: MIT */
/* The scheduler's priorities. As in the kernel, a lower number is a higher priority. */
#ifndef MODEL_PRIORITY_H
#define MODEL_PRIORITY_H

#include "base/units.h"

#define MAX_RT_PRIO 100
#define DEFAULT_PRIO 120
#define MAX_PRIO 140
#define UNKNOWN_POLICY (-1)

/* Returns whether a thread with @prio takes the CPU from one with @other_prio at once. */
static inline bool prio_outranks(int prio, int other_prio)
{
	return prio < MAX_RT_PRIO && prio < other_prio;
}

/* Returns text such as "FIFO 80", as chrt has it; or "" if @prio is no priority. */
struct formatted format_priority(int prio, int policy);

#endif
