/* SPDX-License-Identifier: MIT */
/* What the collector's helper processes have in common. Each may get stuck, and outlive it. */
#ifndef BASE_HELPER_H
#define BASE_HELPER_H

#include "base/base.h"

/* In a new child: makes @channel its standard input, closes all else, and blocks every signal. */
void helper_detach(int channel, const char *name);

/* Starts a thread that nobody waits for. Returns 0 or an errno. */
int helper_start_thread(void *(*function)(void *), void *argument, size_t stack_size);

#endif
