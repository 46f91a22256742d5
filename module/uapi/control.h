/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The generic netlink family that controls a capture.
 *
 * This header, events.h and ring.h are private to one build of the module and
 * the collector. Raise RS_LAYOUT_VERSION with any change to them: it is the
 * family's version, and a request that carries another gets EPROTO.
 */
#ifndef RS_UAPI_CONTROL_H
#define RS_UAPI_CONTROL_H

#include "events.h"

#define RS_FAMILY_NAME "ringside"
#define RS_LAYOUT_VERSION 1

enum rs_command {
	RS_CMD_UNSPEC,
	/* Replies with every attribute from EVENTS to OUTCOME that applies. */
	RS_CMD_STATUS,
	/* Takes TOKEN, EVENTS and RING_SIZE. Replies with TIME, before all records. */
	RS_CMD_START,
	/* Ends recording, whoever owns it. The rings stay until the owner leaves. */
	RS_CMD_STOP,
	/* Ends the gaps in rings that have room again but whose CPUs are silent. */
	RS_CMD_RESUME,
	/* Takes TOKEN, OUTCOME and maybe FAILED: the owner's last words. */
	RS_CMD_REPORT,
	/* Takes ADDRESS. Replies with SYMBOL, if a function lies there. */
	RS_CMD_SYMBOL,
};

enum rs_attribute {
	RS_A_UNSPEC,
	RS_A_PAD,
	RS_A_TOKEN, /* u64 */
	RS_A_TIME, /* u64: CLOCK_BOOTTIME, outside any time namespace */
	RS_A_ADDRESS, /* u64 */
	RS_A_SYMBOL, /* string */
	RS_A_EVENTS, /* u64 mask */
	RS_A_RING_SIZE, /* u32 */
	RS_A_RING_LIMIT, /* u32: the largest that START would now accept */
	RS_A_CPU_LIMIT, /* u32: CPU numbers are below this */
	RS_A_ABSENT, /* u64 mask: events without a tracepoint */
	RS_A_UNFIT, /* u64 mask: events whose tracepoint has an unknown prototype */
	RS_A_OWNER, /* u32 pid */
	RS_A_CPU, /* struct rs_cpu_count, repeated; kept after the capture */
	RS_A_FAILED, /* flag: the last owner to leave did not finish its file */
	RS_A_OUTCOME, /* string: what it said, unless it died */
	RS_ATTRIBUTES
};

#define RS_OUTCOME_SIZE 2048

struct rs_cpu_count {
	rs_u64 recorded;
	rs_u64 lost;
	__u32 cpu;
};

#endif
