/* SPDX-License-Identifier: MIT */
/* Finds running processes by name, for --pid. */
#ifndef CAPTURE_PROCESSES_H
#define CAPTURE_PROCESSES_H

#include "base/base.h"

/*
 * Calls @take once with each other process that has a thread whose name matches the shell
 * @pattern. Returns 0; or -1 if @take does, or after saying that there is none.
 */
int processes_named(const char *pattern, int (*take)(void *context, uint32_t pid), void *context);

#endif
