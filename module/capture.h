/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The one capture, and the open files that own it or wait on it.
 *
 * The functions that take an @extack carry out the commands of uapi/control.h. They return
 * 0 or a negative errno, with its reason in @extack, which may be NULL. A @token names a
 * client.
 */
#ifndef RS_CAPTURE_H
#define RS_CAPTURE_H

#include <linux/list.h>
#include <linux/netlink.h>
#include <linux/poll.h>

#include "events/function.h"
#include "events/tracepoint.h"
#include "filter.h"
#include "probes.h"

/* An open /dev/ringside. */
struct rs_client {
	struct list_head node;
	u64 token; /* random; names this client in netlink commands */
	unsigned int captures_ended; /* how many had ended when it was opened */
	u32 awaited_snapshot; /* the number of its last request, or 0 */
};

/* The capture that someone asks for. */
struct rs_capture_config {
	struct rs_selection selection;
	u32 ring_size;
	struct rs_watch_list watched;
	bool is_flight;
};

/* How a capture or a snapshot ended, in the words of its collector. */
struct rs_exit_report {
	bool failed;
	char text[RS_EXIT_REPORT_SIZE];
};

/* Describes the running capture, or else the last one. */
struct rs_capture_status {
	bool is_running;
	pid_t owner; /* 0 if there is none */
	struct rs_selection selection;
	u32 ring_size;
	u64 start_time;
	u64 stop_time; /* 0 until recording has stopped */
	bool is_flight;
	u32 snapshots_asked; /* the number of the latest request */
	u64 missed_calls; /* by kprobes; set when recording stops */
	struct rs_exit_report last; /* of the last capture or snapshot to end */
};

/* Checks that the current task may trace the whole system. */
int rs_check_access(struct netlink_ext_ack *extack);

/* Registers a zeroed @client, and gives it a token. The caller keeps its memory. */
void rs_capture_add_client(struct rs_client *client);

/* Unregisters @client. If it is the owner, the capture ends. */
void rs_capture_remove_client(struct rs_client *client);

/*
 * Returns whether @client owns the capture. If so, the rings exist for as long as the
 * caller holds the client's file. It takes no lock.
 */
bool rs_capture_is_owner(const struct rs_client *client);

/* Returns the EPOLL* bits that uapi/ring.h describes. It takes no lock. */
__poll_t rs_capture_poll(const struct rs_client *client);

/* Starts or adopts a capture, which the client then owns, and sets *@start_time. */
int rs_capture_start(u64 token, const struct rs_capture_config *config, u64 *start_time,
		     struct netlink_ext_ack *extack);

/* Starts a capture without an owner. Call it only before the device is registered. */
int rs_capture_start_unowned(const struct rs_capture_config *config,
			     struct netlink_ext_ack *extack);

/* Stops recording. A capture without an owner is discarded. */
int rs_capture_stop(struct netlink_ext_ack *extack);

/* Ends the gaps in the rings that have room again. */
void rs_capture_resume(void);

/* Keeps a copy of the owner's exit report, to be shown once the capture has ended. */
int rs_capture_report(u64 token, bool failed, const char *text, struct netlink_ext_ack *extack);

/* Takes stacks as @config says, until recording stops. */
int rs_capture_add_stacks(u64 token, const struct rs_stack_config *config,
			  struct netlink_ext_ack *extack);

/* Probes the function @target, until recording stops. */
int rs_capture_add_probe(u64 token, const struct rs_function_target *target,
			 struct netlink_ext_ack *extack);

/* Records the trace event @target, until recording stops. */
int rs_capture_add_tracepoint(u64 token, const struct rs_tracepoint_target *target,
			      struct netlink_ext_ack *extack);

/* Reads the hardware counter @id at each switch, until recording stops. */
int rs_capture_add_pmu(u64 token, u32 id, struct netlink_ext_ack *extack);

/* Asks the owner for a snapshot, on behalf of any client. */
int rs_capture_ask_snapshot(u64 token, struct netlink_ext_ack *extack);

/* Wakes the clients whose requests, up to number @snapshots, the owner has served. */
int rs_capture_served(u64 token, u32 snapshots, bool failed, const char *text,
		      struct netlink_ext_ack *extack);

/* Returns the status, which does not change until rs_capture_unlock_status(). */
const struct rs_capture_status *rs_capture_lock_status(void);
void rs_capture_unlock_status(void);

/* Puts @reason in @extack, unless that is NULL, and evaluates to @error. */
#define rs_refuse(extack, error, reason)        \
	({                                      \
		NL_SET_ERR_MSG(extack, reason); \
		error;                          \
	})

#endif
