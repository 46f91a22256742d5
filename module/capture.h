/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A capture: a choice of events, and the rings that they go to. Several can run at once. Each
 * attaches probes of its own, and a probe gets its capture as its first argument.
 *
 * A function that takes an @extack returns 0 or a negative errno, with its reason in @extack,
 * which may be NULL.
 */
#ifndef RS_CAPTURE_H
#define RS_CAPTURE_H

#include <linux/kref.h>
#include <linux/mutex.h>
#include <linux/netlink.h>
#include <linux/rculist.h>

#include "memory.h"
#include "uapi/control.h"

struct rs_function_target;
struct rs_tracepoint_target;

/* What to record. */
struct rs_selection {
	struct rs_event_set events;
	struct rs_calls calls;
};

/* The processes to watch, with their descendants. An empty list means all. */
struct rs_watch_list {
	pid_t pids[RS_MAX_PIDS];
	unsigned int count;
	bool has_children; /* also watch the collector's future descendants */
};

/* The capture that someone asks for. */
struct rs_capture_config {
	struct rs_selection selection;
	u32 ring_size;
	const struct rs_watch_list *watched; /* NULL if the caller is no collector */
	struct rs_box *box; /* if the records are for the black box */
};

enum rs_capture_state {
	RS_CAPTURE_RECORDING,
	RS_CAPTURE_CLOSED, /* its rings refuse records */
	RS_CAPTURE_STOPPED, /* and its probes are gone */
	RS_CAPTURE_ENDED, /* and so are its rings, but for their counts */
};

#define RS_DISK_SLOT_BITS 6

struct rs_capture {
	/* Probes read these. */
	struct rs_ring __percpu *rings;
	unsigned long *watched; /* see filter.h */
	pid_t collector; /* its tgid, or 0 */
	u32 stack_kinds; /* a bit for each enum rs_stack_kind */
	u32 stack_copy_size;
	struct rs_box *box; /* NULL unless this is the black box's capture */
	u32 named_disks[1 << RS_DISK_SLOT_BITS]; /* see events/block.c */

	/* Each of these is private to the file that defines its type. */
	struct rs_faults *faults;
	struct rs_masking __percpu *maskings;
	struct rs_pmu *pmu;
	struct rs_rss_cache *rss;
	struct rs_running __percpu *running;
	struct rs_sampler __percpu *samplers;
	struct rs_syscalls *syscalls;
	struct rs_turnover __percpu *turnover;
	struct rs_wall_clock __percpu *wall_clocks;

	/* What is attached. It changes only while no other capture is being set up or stopped. */
	struct rs_selection selection;
	unsigned int probe_count; /* see rs_probes_attach() */
	bool takes_log, takes_markers, takes_stacks, is_sampling;
	struct list_head kprobes, uprobes, tracepoints;
	unsigned int function_count, tracepoint_count;
	atomic_long_t missed_calls; /* by kprobes; complete once it has stopped */

	/* These belong to buffers.c. */
	struct list_head live_link;
	struct rs_cursor *heads, *tails; /* shared with the collector; indexed by CPU */
	u32 ring_size;
	bool is_open;

	struct mutex lock; /* keeps it from closing and from ending; never held for long */
	enum rs_capture_state state;
	u64 start_time;
	u64 stop_time; /* 0 until it is closed */
	struct rs_pool pool; /* freed with the capture */
	struct kref kref;
};

/* Returns whether @event is selected. It is valid in any context. */
static __always_inline bool rs_capture_has(const struct rs_capture *capture, enum rs_type event)
{
	return rs_events_has(&capture->selection.events, event);
}

/* Checks that the kernel's lockdown allows tracing. */
int rs_check_lockdown(struct netlink_ext_ack *extack);

/* Returns a capture that is recording, or an ERR_PTR(). End it, and then put it. */
struct rs_capture *rs_capture_start(const struct rs_capture_config *config,
				    struct netlink_ext_ack *extack);

/* Stops recording, unless that has been done, and leaves the rings to be drained. */
void rs_capture_stop(struct rs_capture *capture);

/* Stops recording, and frees the rings. Nobody may have them mapped. */
void rs_capture_end(struct rs_capture *capture);

/* Drops a reference. The last must not go before the capture has ended. */
void rs_capture_put(struct rs_capture *capture);

/* Makes the caller the collector of a capture that has had none. */
int rs_capture_adopt(struct rs_capture *capture, const struct rs_watch_list *watched,
		     struct netlink_ext_ack *extack);

/* Ends the gaps in the rings that have room again. */
void rs_capture_resume(struct rs_capture *capture);

/* Returns how many ns of the past a flight recorder says that it holds. */
u64 rs_capture_window(struct rs_capture *capture);

/* Returns when it was closed, or 0 if it is recording. */
u64 rs_capture_stop_time(struct rs_capture *capture);

/* What can be added to a running capture, until it stops. One member is set. */
struct rs_addition {
	const struct rs_stack_config *stacks;
	const struct rs_function_target *function;
	const struct rs_tracepoint_target *tracepoint;
	const u32 *pmu_id; /* an enum perf_hw_id */
};

int rs_capture_add(struct rs_capture *capture, const struct rs_addition *addition,
		   struct netlink_ext_ack *extack);

/* Puts @reason in @extack, unless that is NULL, and evaluates to @error. */
#define rs_refuse(extack, error, reason)        \
	({                                      \
		NL_SET_ERR_MSG(extack, reason); \
		error;                          \
	})

#endif
