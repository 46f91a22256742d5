/* SPDX-License-Identifier: GPL-2.0-only */
/* The inside of an hrtimer, and the prototypes of its tracepoints, on every kernel. */
#ifndef RS_COMPAT_HRTIMER_H
#define RS_COMPAT_HRTIMER_H

#include <linux/hrtimer.h>

#include "detected.h"

#ifdef RS_HAVE_HRTIMER_BASES
#include <linux/hrtimer_bases.h>
#endif

/* Newer kernels mark this field as private, which only sparse enforces. */
#define rs_hrtimer_function(timer) ((__force unsigned long)(timer)->function)

/* These define a probe for each prototype, which calls @function with the capture and the timer. */
#define RS_DEFINE_START_PROBES(function)                                                         \
	static void function##_new(void *capture, struct hrtimer *timer, enum hrtimer_mode mode, \
				   bool was_armed)                                               \
	{                                                                                        \
		function(capture, timer);                                                        \
	}                                                                                        \
	static void function##_old(void *capture, struct hrtimer *timer, enum hrtimer_mode mode) \
	{                                                                                        \
		function(capture, timer);                                                        \
	}
#define RS_DEFINE_EXPIRY_PROBES(function)                                              \
	static void function##_new(void *capture, struct hrtimer *timer, ktime_t now)  \
	{                                                                              \
		function(capture, timer);                                              \
	}                                                                              \
	static void function##_old(void *capture, struct hrtimer *timer, ktime_t *now) \
	{                                                                              \
		function(capture, timer);                                              \
	}

/* The rows for those probes. */
#define RS_HRTIMER_PROBES(event, tracepoint, function) \
	RS_PROBE(event, tracepoint, function##_new), RS_PROBE(event, tracepoint, function##_old)

#endif
