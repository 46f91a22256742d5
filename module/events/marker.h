/* SPDX-License-Identifier: GPL-2.0-only */
/* /dev/ringside-marker, through which applications add their own events. */
#ifndef RS_EVENTS_MARKER_H
#define RS_EVENTS_MARKER_H

#include <linux/types.h>

/* Records a marker of @whole_size bytes, of which @text holds up to RS_MAX_MARKER. */
void rs_marker_record(const char *text, size_t whole_size, bool is_from_tracefs);

#ifdef CONFIG_TRACING
/* Takes markers from tracefs too. Returns 0 or a negative errno. */
int rs_trace_marker_start(void);

/* Undoes that. A write may still be recorded for an RCU grace period. */
void rs_trace_marker_stop(void);
#else
static inline int rs_trace_marker_start(void)
{
	return 0;
}

static inline void rs_trace_marker_stop(void)
{
}
#endif

/* Creates the device. Returns 0 or a negative errno. */
int rs_marker_register(void);

/* Removes the device. No capture may be running. */
void rs_marker_unregister(void);

#endif
