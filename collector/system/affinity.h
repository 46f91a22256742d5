/* SPDX-License-Identifier: MIT */
/*
 * Keeps this process off the isolated CPUs, which are those of isolcpus= and nohz_full=. Their
 * tasks must not be disturbed, and may never give way to us or to a kernel thread that we wait for.
 */
#ifndef SYSTEM_AFFINITY_H
#define SYSTEM_AFFINITY_H

#include <sched.h>

#include "base/base.h"

/* Adds to @cpus a @list in the kernel's form, such as "1,4-7". It stops at anything else. */
void cpu_list_parse(const char *list, cpu_set_t *cpus);

/* Finds the isolated CPUs, and leaves them. Call it before the functions below. */
void affinity_leave_isolated(void);

/* Goes back to the affinity that we were started with. It is for a child, before its exec. */
void affinity_restore(void);

bool cpu_is_isolated(uint32_t cpu);
bool any_cpu_is_isolated(void);

#endif
