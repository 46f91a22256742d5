/* SPDX-License-Identifier: MIT */
/* Lets a flight recorder outlive a shortage of memory, without being able to cause one. */
#ifndef SYSTEM_OOM_H
#define SYSTEM_OOM_H

#include "base/base.h"

/*
 * Makes this process and its children the OOM killer's last choice, and in return lets each of
 * them allocate only @allowance more bytes. Returns 0, or an errno if nothing has changed.
 */
int oom_protect(uint64_t allowance);

/* Undoes oom_protect(). It is for a child, before its exec. */
void oom_restore(void);

#endif
