/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The generic netlink family that controls a capture.
 *
 * The headers in this folder are private to one build of the module and the
 * collector. Raise RS_LAYOUT_VERSION with any change to them: it is the
 * family's version, and a request that carries another gets EPROTO.
 */
#ifndef RS_UAPI_CONTROL_H
#define RS_UAPI_CONTROL_H

#include "event_set.h"
#include "stacks.h"

#define RS_FAMILY_NAME "ringside"
#define RS_LAYOUT_VERSION 6

enum rs_command {
	RS_CMD_UNSPEC,
	/* Replies with every attribute from EVENTS to EXIT_REPORT that applies. */
	RS_CMD_STATUS,
	/*
	 * Takes TOKEN, EVENTS, RING_SIZE and maybe CALLS, PIDS, CHILDREN and FLIGHT.
	 * Replies with START_TIME, before all records, and the present TIME. It adopts
	 * an unowned capture only if EVENTS and RING_SIZE are that capture's.
	 */
	RS_CMD_START,
	/* Ends recording, whoever owns it. The rings stay until the owner leaves. */
	RS_CMD_STOP,
	/* Ends the gaps in rings that have room again but whose CPUs are silent. */
	RS_CMD_RESUME,
	/* Takes TOKEN, EXIT_REPORT and maybe FAILED: the owner's last words. */
	RS_CMD_REPORT,
	/* Takes ADDRESS. Replies with SYMBOL, if a function lies there. */
	RS_CMD_SYMBOL,
	/* Takes TOKEN. Asks the owner for a snapshot; poll that device for its end. */
	RS_CMD_SNAPSHOT,
	/* Takes TOKEN, SNAPSHOTS, EXIT_REPORT and maybe FAILED: the owner has served so many. */
	RS_CMD_SERVED,
	/* Takes the owner's TOKEN and STACKS. They are taken until recording ends. */
	RS_CMD_STACKS,
	/* Takes the owner's TOKEN, and a SYMBOL or else a FILE and an ADDRESS within it. */
	RS_CMD_PROBE,
};

enum rs_attribute {
	RS_A_UNSPEC,
	RS_A_PAD,
	RS_A_TOKEN, /* u64 */
	RS_A_TIME, /* u64: CLOCK_BOOTTIME, outside any time namespace */
	RS_A_ADDRESS, /* u64 */
	RS_A_PIDS, /* up to RS_MAX_PIDS of u32: watch only these and their descendants */
	RS_A_CHILDREN, /* flag: watch only the owner's future descendants, and any PIDS */
	RS_A_SYMBOL, /* string */
	RS_A_FILE, /* u32: a descriptor of the sender's */
	RS_A_STACKS, /* struct rs_stack_config */
	RS_A_EVENTS, /* struct rs_event_set */
	RS_A_CALLS, /* struct rs_calls; all by default */
	RS_A_FLIGHT, /* flag: the owner takes snapshots */
	RS_A_START_TIME, /* u64, as TIME */
	RS_A_SNAPSHOTS, /* u32: how many have been asked for */
	RS_A_RUNNING, /* flag: there is a capture */
	RS_A_COUNTER, /* flag: its times come straight from the CPU's counter */
	RS_A_RING_SIZE, /* u32 */
	RS_A_RING_LIMIT, /* u32: the largest that START would now accept */
	RS_A_MEMORY, /* u64: the bytes that can be had without swapping */
	RS_A_CPU_LIMIT, /* u32: CPU numbers are below this */
	RS_A_ABSENT, /* struct rs_event_set: events without a tracepoint */
	RS_A_MISMATCHED, /* struct rs_event_set: events whose tracepoint has an unknown prototype */
	RS_A_OWNER, /* u32 pid, or 0 */
	RS_A_CPU, /* struct rs_cpu_count, repeated; kept after the capture */
	RS_A_MISSED, /* u64: calls that a probe could not follow; known once stopped */
	RS_A_FAILED, /* flag: the last snapshot or capture to end did not finish its file */
	RS_A_EXIT_REPORT, /* string: what its owner said, unless it died */
	RS_ATTRIBUTES
};

#define RS_EXIT_REPORT_SIZE 2048
#define RS_MAX_PIDS 64

struct rs_cpu_count {
	rs_u64 recorded;
	rs_u64 lost;
	__u32 cpu;
};

#endif
