/* SPDX-License-Identifier: MIT */
/* Reads the system's clocks. */
#ifndef BASE_CLOCK_H
#define BASE_CLOCK_H

#include <time.h>

#include "base/base.h"

/* glibc has had 64-bit time on 32-bit machines since 2.34. Without it, dates end in 2038. */
#if defined(__GLIBC__) && __GLIBC__ * 100 + __GLIBC_MINOR__ >= 234
_Static_assert(sizeof(time_t) == sizeof(int64_t), "build with -D_TIME_BITS=64");
#endif

/* Returns the time on @clock, in nanoseconds. */
static inline uint64_t read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}

#endif
