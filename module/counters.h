/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A perf event on every CPU. One stops for good when its CPU goes offline, so this makes it again
 * when the CPU returns. The setup lock of capture.c keeps the callers apart.
 */
#ifndef RS_COUNTERS_H
#define RS_COUNTERS_H

#include <linux/perf_event.h>

struct rs_counter {
	/* The caller sets these. The handler finds the counter in overflow_handler_context. */
	struct perf_event_attr attributes;
	perf_overflow_handler_t handler;
	struct rs_capture *capture; /* for the handler */

	struct perf_event *__percpu *events; /* NULL while it is closed */
	struct list_head link;
};

/* Opens @counter on every CPU. Returns 0, or a negative errno with it closed. */
int rs_counter_open(struct rs_counter *counter);

/* Closes @counter, if it is open. Its handler may go on running for an RCU grace period. */
void rs_counter_close(struct rs_counter *counter);

#endif
