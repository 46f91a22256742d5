/* SPDX-License-Identifier: GPL-2.0-only */
/* Records any trace event of the kernel or of a module, as RS_TRACEPOINT. */
#ifndef RS_TRACEPOINT_H
#define RS_TRACEPOINT_H

#include <linux/errno.h>

#include "../capture.h"

struct rs_tracepoint_target {
	u16 number; /* for its records */
	u32 id; /* the kernel's, from tracefs */
	const void *predicates; /* struct rs_predicate, which may be misaligned */
	unsigned int predicate_count;
};

#if defined(CONFIG_PERF_EVENTS) && defined(CONFIG_EVENT_TRACING)
/* Returns 0 or a negative errno. The event's module cannot be unloaded until it is removed. */
int rs_tracepoints_add(struct rs_capture *capture, const struct rs_tracepoint_target *target);

/* Takes an RCU grace period for each event. */
void rs_tracepoints_remove_all(struct rs_capture *capture);
#else
static inline int rs_tracepoints_add(struct rs_capture *capture,
				     const struct rs_tracepoint_target *target)
{
	return -ENOPKG;
}

static inline void rs_tracepoints_remove_all(struct rs_capture *capture)
{
}
#endif

#endif
