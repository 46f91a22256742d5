/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The interface between the capture and the groups of probes in events/.
 *
 * A probe is a function that a tracepoint calls, once for each capture that has attached it. It
 * writes a record through ring.h, and never sleeps, allocates, prints or waits for a lock.
 */
#ifndef RS_PROBES_H
#define RS_PROBES_H

#include "compat/compat.h"
#include "ring.h"
#include "uapi/event_set.h"

/* Ties a function to a tracepoint. Tables are written with RS_PROBE(). */
struct rs_probe {
	const char *tracepoint;
	void *function; /* NULL if this kernel's prototype is another */
	enum rs_type event; /* it is attached if this event is selected */
	struct tracepoint *site; /* set at load, if the tracepoint exists and the function fits */
};

/*
 * One row of a group's table. An event may need several tracepoints, and a tracepoint has a
 * row for each prototype that it has had. The tracepoint's header must be listed in
 * compat/tracepoints.h, or no function will fit it.
 */
#define RS_PROBE(_event, _tracepoint, _function)                                       \
	{                                                                              \
		.tracepoint = #_tracepoint, .event = (_event),                         \
		.function = RS_PROBE_FITS(_tracepoint, _function) ? (_function) : NULL \
	}

/* The probes of one file in events/. The array in probes.c lists every group. */
struct rs_group {
	struct rs_probe *probes;
	unsigned int count;

	/* The rest is optional, and the functions may sleep. */

	/* An RS_EVENT_LIST() of the events that the group makes without a tracepoint. */
	const enum rs_type *other_events;
	/* Takes its state from the capture's pool and starts any other source, before probes attach. */
	int (*prepare)(struct rs_capture *capture);
	/* Stops that other source. It is called even if that failed or was never reached. */
	void (*release)(struct rs_capture *capture);
	/* At a capture's start and end, records values whose events report only changes. */
	void (*sample)(struct rs_capture *capture);
};

extern const struct rs_group rs_identity_group, rs_sched_group, rs_irq_group, rs_block_group,
	rs_kmem_group, rs_alloc_group, rs_syscall_group, rs_fault_group, rs_workqueue_group,
	rs_signal_group, rs_power_group, rs_lock_group, rs_marker_group, rs_net_group,
	rs_timer_group, rs_masked_group, rs_priority_group, rs_log_group;

/* Looks up every probe's tracepoint. It is called once, at load. */
void rs_probes_find(void);

/* Returns the events for which this kernel has no tracepoint or other source. */
struct rs_event_set rs_probes_absent(void);

/* Returns the events that have a tracepoint whose prototype no probe fits. */
struct rs_event_set rs_probes_mismatched(void);

/* Returns the events that are absent or mismatched. */
struct rs_event_set rs_probes_unavailable(void);

/* Attaches the probes of the selection. Returns 0 or a negative errno. Detach them either way. */
int rs_probes_attach(struct rs_capture *capture);

/* Calls each group's sample(). */
void rs_probes_sample(struct rs_capture *capture);

/* Detaches the capture's probes. On return none is running, not even one that was preempted. */
void rs_probes_detach(struct rs_capture *capture);

/*
 * Attaches a probe that belongs to no group, whatever events are selected. @probes has a row for
 * each prototype of its tracepoint. Returns 0, -EOPNOTSUPP if none fits, or another errno.
 */
int rs_probes_attach_extra(struct rs_capture *capture, struct rs_probe *probes, unsigned int count);

/* Undoes that, which must have succeeded. The probe may run until rs_probes_detach() returns. */
void rs_probes_detach_extra(struct rs_capture *capture, struct rs_probe *probes,
			    unsigned int count);

#endif
