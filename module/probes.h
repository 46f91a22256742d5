/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RS_PROBES_H
#define RS_PROBES_H

#include "compat/compat.h"
#include "ring.h"
#include "uapi/event_set.h"

struct rs_probe {
	const char *tracepoint;
	void *function; /* NULL if this kernel's prototype is another */
	const void *data;
	enum rs_type event;
	struct tracepoint *site; /* found at load */
	bool is_attached;
};

/*
 * One row of a group's table. An event may need several tracepoints, and a
 * tracepoint has a row for each prototype that it has had.
 */
#define RS_PROBE_WITH(_event, _tracepoint, _function, _data)                           \
	{                                                                              \
		.tracepoint = #_tracepoint, .data = (_data), .event = (_event),        \
		.function = RS_PROBE_FITS(_tracepoint, _function) ? (_function) : NULL \
	}
#define RS_PROBE(event, tracepoint, function) RS_PROBE_WITH(event, tracepoint, function, NULL)

/* What to record. */
struct rs_choice {
	struct rs_event_set events;
	struct rs_calls calls;
};

struct rs_group {
	struct rs_probe *probes;
	unsigned int count;
	/* The rest is optional. The functions may sleep. */
	const enum rs_type
		*other_events; /* an RS_EVENT_LIST() of those that come from no tracepoint */
	/* Before the probes attach: forget the last capture, and start any other source. */
	int (*prepare)(const struct rs_choice *choice);
	/* Undoes that. It is called even if prepare() failed or was never reached. */
	void (*release)(void);
	/* At the start and the end: record the state that events only change. */
	void (*sample)(void);
};

extern const struct rs_group rs_identity_group, rs_sched_group, rs_irq_group, rs_block_group,
	rs_kmem_group, rs_alloc_group, rs_syscall_group, rs_fault_group, rs_workqueue_group,
	rs_signal_group, rs_power_group, rs_lock_group, rs_marker_group;

void rs_probes_find(void);
struct rs_event_set rs_probes_absent(void);
struct rs_event_set rs_probes_mismatched(void);
struct rs_event_set rs_probes_unavailable(void);

int rs_probes_attach(const struct rs_choice *choice);
void rs_probes_sample(void);
void rs_probes_detach(void);

extern struct rs_event_set rs_enabled_events;

static __always_inline bool rs_probes_enabled(enum rs_type event)
{
	return rs_events_has(&rs_enabled_events, event);
}

#endif
