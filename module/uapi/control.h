/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The generic netlink family that controls a capture.
 *
 * A collector goes through these steps:
 *
 *	1. It opens /dev/ringside, and gets that file's token (see ring.h).
 *	2. RS_CMD_STATUS tells it which events exist, and how large a ring may be.
 *	3. RS_CMD_START, with the token, makes that file a new capture's owner.
 *	4. RS_CMD_STACKS, RS_CMD_PROBE, RS_CMD_TRACEPOINT and RS_CMD_PMU add more.
 *	5. It maps the rings and drains them, until someone sends RS_CMD_STOP.
 *	6. It drains them once more, sends RS_CMD_REPORT and closes the device.
 *
 * Up to RS_MAX_CAPTURES run at once, beside the black box. Every command needs CAP_SYS_ADMIN in the first user
 * namespace (or fails with EPERM), the first pid namespace (EXDEV), and a kernel that
 * lockdown allows to be traced (EACCES). A missing attribute gives EINVAL, and a wrong
 * token EBADF. Most errors come with an extended ack that says why.
 *
 * The headers in this directory are no stable interface: the module and the collector must
 * come from one source. Each request carries RS_LAYOUT_VERSION as its generic netlink
 * version, and one that carries another gets EPROTO.
 */
#ifndef RS_UAPI_CONTROL_H
#define RS_UAPI_CONTROL_H

#include "event_set.h"
#include "sites.h"
#include "stacks.h"
#include "tracepoints.h"

#define RS_FAMILY_NAME "ringside"

/*
 * A new event changes the layout version by itself. Raise the revision with any other
 * change to these headers, and by two for each event that is removed.
 */
#define RS_UAPI_REVISION 13
#define RS_LAYOUT_VERSION ((RS_UAPI_REVISION + RS_TYPES) % 256)

/* Attributes are named here without RS_A_. Those in brackets are optional. */
enum rs_command {
	RS_CMD_UNSPEC,
	/*
	 * Describes the module, and the running CAPTURE or else the last one to end. With the TOKEN
	 * of a device whose request is done, EXIT_REPORT and FAILED are the answer to that.
	 * Request: [CAPTURE], [TOKEN].
	 * Reply: each attribute from EVENTS to EXIT_REPORT that applies.
	 */
	RS_CMD_STATUS,
	/*
	 * Starts a capture; or, if LABEL has its id, adopts the one that the module's parameters
	 * started. To adopt it, EVENTS and RING_SIZE must be that capture's.
	 * Request: TOKEN, EVENTS, RING_SIZE, [LABEL], [CALLS], [PIDS], [CHILDREN].
	 * Reply: CAPTURE, START_TIME, TIME.
	 * Errors: EBUSY if LABEL clashes with another, or there are too many captures; EOPNOTSUPP
	 * for an unavailable event; EINVAL or E2BIG for the ring size; ENOMEM.
	 */
	RS_CMD_START,
	/*
	 * Stops recording, whoever the owner is. The rings stay until the owner closes the
	 * device. A capture without an owner is discarded. The token is that of the sender's
	 * own open device, which gets POLLHUP when the capture has ended.
	 * Request: CAPTURE, [TOKEN].
	 * Errors: ESRCH if there is no such capture.
	 */
	RS_CMD_STOP,
	/*
	 * From the owner: ends the gap in each ring that has been drained. Otherwise only a
	 * CPU's next record ends its gap, and an idle CPU may write none for a long time.
	 * Request: TOKEN.
	 */
	RS_CMD_RESUME,
	/*
	 * Leaves the owner's exit report, which STATUS gives once the capture has ended.
	 * Request: TOKEN, EXIT_REPORT, [FAILED].
	 */
	RS_CMD_REPORT,
	/*
	 * Looks up a kernel address.
	 * Request: ADDRESS.
	 * Reply: SYMBOL, if the address has one.
	 */
	RS_CMD_SYMBOL,
	/*
	 * Asks the owner of a flight recording for a snapshot. The token is that of the
	 * sender's own open device, which gets POLLPRI when the snapshot is done.
	 * Request: CAPTURE, TOKEN.
	 * Errors: ESRCH if there is no such capture; ENOTTY if it is no flight recording.
	 */
	RS_CMD_SNAPSHOT,
	/*
	 * From the owner: the requests for snapshots up to number SNAPSHOTS are done.
	 * Request: TOKEN, SNAPSHOTS, EXIT_REPORT, [FAILED].
	 */
	RS_CMD_SERVED,
	/*
	 * From the owner: takes stacks until recording stops.
	 * Request: TOKEN, STACKS.
	 * Errors: EBUSY if it has been sent before; ESRCH if recording has stopped.
	 */
	RS_CMD_STACKS,
	/*
	 * From the owner: probes a function until recording stops. Its records carry PROBE,
	 * which the functions of one name share.
	 * Request: TOKEN, PROBE; and SYMBOL, [NOTRACE] and [ADDRESS] for the kernel, or else FILE and
	 * SITES and [STATIC]. ADDRESS chooses among the functions that are called SYMBOL.
	 * Errors: ENOSPC after RS_MAX_PROBED_FUNCTIONS; ENOPKG if the kernel lacks kretprobes or
	 * uprobes; ESRCH if recording has stopped; ENOEXEC if SYMBOL needs NOTRACE; any error
	 * of registering the probe. For FILE, EDEADLK if a process is stuck with its mmap_lock
	 * held. The extended ack then names it.
	 */
	RS_CMD_PROBE,
	/*
	 * From the owner: records the trace event with this ID until recording stops. Its records
	 * carry TRACEPOINT.
	 * Request: TOKEN, TRACEPOINT, ID, [FILTER].
	 * Errors: ENOPKG if the kernel lacks perf or trace events; ESRCH if recording has stopped;
	 * ENOSPC after RS_MAX_TRACEPOINTS; any error of perf's, such as EPERM for an event that may
	 * not be sampled.
	 */
	RS_CMD_TRACEPOINT,
	/*
	 * From the owner: adds the hardware counter with this ID to each RS_PMU.
	 * Request: TOKEN, ID.
	 * Errors: ENOPKG without perf; EBUSY if no counter is free; ENOSPC after
	 * RS_MAX_PMU_COUNTERS; any error of perf's, such as ENOENT if the CPU has no such counter.
	 */
	RS_CMD_PMU,
	/*
	 * Relates the clock of the kernel's log to ours.
	 * Reply: LOG_CLOCK.
	 */
	RS_CMD_LOG_CLOCK,
	/*
	 * Lets the black box reuse its oldest held bank, whose serial must be ID.
	 * Request: ID.
	 * Errors: ENOENT if it is not; any error of starting to record again.
	 */
	RS_CMD_RELEASE,
};

enum rs_attribute {
	RS_A_UNSPEC,
	RS_A_PAD,
	RS_A_TOKEN, /* u64: names an open /dev/ringside; from RS_IOC_TOKEN */
	RS_A_TIME, /* u64: the present CLOCK_BOOTTIME in ns, outside any time namespace */
	RS_A_ADDRESS, /* u64: a kernel address */
	RS_A_PIDS, /* up to RS_MAX_PIDS of u32: watch only these and their descendants */
	RS_A_CHILDREN, /* flag: watch only the owner's future descendants, and any PIDS */
	RS_A_PROBE, /* u8: the number of a probe, below RS_MAX_PROBES */
	RS_A_SYMBOL, /* string: the name of a kernel function */
	RS_A_NOTRACE, /* flag: probe SYMBOL even if the function tracer would not hook it */
	RS_A_FILE, /* u32: the sender's descriptor of a program or a library */
	RS_A_SITES, /* up to RS_MAX_SITES of struct rs_site, in FILE */
	RS_A_STATIC, /* struct rs_static_site, for a site with the role RS_SITE_STATIC */
	RS_A_TRACEPOINT, /* u16: the number of a trace event, below RS_MAX_TRACEPOINTS */
	RS_A_ID, /* u32: a trace event's id in tracefs, an enum perf_hw_id or a bank's serial */
	RS_A_CAPTURE, /* u32: a capture's id */
	RS_A_FILTER, /* up to RS_MAX_PREDICATES of struct rs_predicate */
	RS_A_LOG_CLOCK, /* struct rs_log_clock */
	RS_A_STACKS, /* struct rs_stack_config */
	RS_A_EVENTS, /* struct rs_event_set: what is recorded */
	RS_A_CALLS, /* struct rs_calls: which system calls are recorded; all by default */
	RS_A_LABEL, /* struct rs_capture_label */
	RS_A_LISTED, /* struct rs_capture_label, once for each running capture, the oldest first */
	RS_A_BLACK_BOX, /* struct rs_box_status */
	RS_A_WINDOW, /* u64: the ns of the past that a flight recorder holds */
	RS_A_START_TIME, /* u64: on TIME's clock; no record is earlier */
	RS_A_STOP_TIME, /* u64: on TIME's clock; 0 until recording has stopped */
	RS_A_SNAPSHOTS, /* u32: the number of a request for a snapshot; in STATUS, the latest */
	RS_A_RUNNING, /* flag: the capture has not ended */
	RS_A_COUNTER, /* flag: its times come straight from the CPU's counter */
	RS_A_RING_SIZE, /* u32: the bytes in each CPU's ring, a power of two */
	RS_A_RING_LIMIT, /* u32: the largest RING_SIZE that START would accept at present */
	RS_A_MEMORY, /* u64: the bytes of memory that are available without swapping */
	RS_A_CPU_LIMIT, /* u32: CPU numbers are below this */
	RS_A_ABSENT, /* struct rs_event_set: events for which this kernel has no source */
	RS_A_MISMATCHED, /* struct rs_event_set: events whose tracepoint has an unknown prototype */
	RS_A_CPU, /* struct rs_cpu_count, once for each CPU; kept after the capture */
	RS_A_MISSED, /* u64: calls that kprobes missed; known once recording has stopped */
	RS_A_FAILED, /* flag: the last snapshot or capture to end did not finish its file */
	RS_A_EXIT_REPORT, /* string: the owner's message about that; empty if it died */
	RS_ATTRIBUTES
};

#define RS_EXIT_REPORT_SIZE 2048 /* with its NUL */
#define RS_MAX_PIDS 64
#define RS_MAX_CAPTURES 8
#define RS_NAME_SIZE 32 /* with its NUL */

/* What tells one capture from the others. */
struct rs_capture_label {
	rs_u64 output; /* a hash of the path that its collector writes, or 0 */
	__u32 id; /* from the module; never 0 */
	__u32 owner; /* the collector's pid, or 0 */
	__u16 is_flight; /* the owner is a flight recorder, and takes snapshots */
	__u16 is_viewer; /* it makes no file, so it is never remembered as the last capture */
	char name[RS_NAME_SIZE]; /* "" if the user gave none */
};

/* Returns whether two captures may not run together. */
static inline bool rs_labels_clash(const struct rs_capture_label *a,
				   const struct rs_capture_label *b)
{
	return (a->output && a->output == b->output) ||
	       (a->name[0] && !__builtin_strcmp(a->name, b->name));
}

struct rs_box_status {
	struct rs_event_set events;
	rs_u64 address; /* if it is reserved */
	rs_u64 window; /* the ns of the past that it holds of every CPU */
	rs_u64 recorded;
	rs_u64 lost;
	__u32 size; /* of both banks; 0 if there is no black box */
	__u32 oldest_serial; /* of the held banks */
	__u16 held; /* how many banks hold a crash that is yet to be saved */
	__u8 is_recording;
	__u8 is_reserved; /* or else it is in ordinary memory */
};

/* The kernel dates its messages by the scheduler's clock, which drifts, and may stop in a suspend. */
struct rs_log_clock {
	rs_u64 boottime; /* now */
	rs_u64 log_time; /* at the same moment */
	rs_u64 jumped_at; /* the log's time when CLOCK_BOOTTIME last gained a suspend's length */
};

/* How many events one CPU has recorded, and how many it has had to drop. */
struct rs_cpu_count {
	rs_u64 recorded;
	rs_u64 lost;
	__u32 cpu;
};

#endif
