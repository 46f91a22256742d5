/* SPDX-License-Identifier: MIT */
/* ringside list --all: the trace events of the kernel and its modules. */
#ifndef CLI_LIST_ALL_H
#define CLI_LIST_ALL_H

#include "base/base.h"

/* Prints those that @pattern matches; or all, if it is NULL. Returns 0, or -1 after saying why. */
int list_trace_events(const char *pattern, bool json);

#endif
