/* SPDX-License-Identifier: MIT */
/* The collector's threads, and their priority. */
#ifndef SYSTEM_THREAD_H
#define SYSTEM_THREAD_H

#include <pthread.h>

/* Starts a thread with a small stack. Returns 0, or -1 after saying why. */
int thread_start(pthread_t *thread, void *(*function)(void *), void *argument);

/* Lets the calling thread keep up on a busy system. What it forks afterwards inherits that. */
void thread_raise_priority(void);

#endif
