// SPDX-License-Identifier: MIT
#include "system/thread.h"

#include <errno.h>
#include <string.h>
#include <sys/resource.h>

#include "base/base.h"

/* The least that glibc takes on arm64. Its default of 8 MiB would count against overcommit. */
#define STACK_SIZE ((size_t)128 << 10)
/* This is enough to keep up among hundreds of busy threads, and no match for a real-time one. */
#define NICENESS (-10)

int thread_start(pthread_t *thread, void *(*function)(void *), void *argument)
{
	pthread_attr_t attributes;
	int error;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	error = pthread_create(thread, &attributes, function, argument);
	pthread_attr_destroy(&attributes);
	if (error)
		return fail("cannot start a thread: %s.\nFree some memory or end some processes.",
			    strerror(error));
	return 0;
}

/* On Linux, each thread has a niceness of its own. */
void thread_raise_priority(void)
{
	/* -1 is a valid niceness, so only errno tells of a failure. */
	errno = 0;
	if (getpriority(PRIO_PROCESS, 0) > NICENESS && !errno)
		setpriority(PRIO_PROCESS, 0, NICENESS);
}
