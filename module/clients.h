/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The open files of /dev/ringside, and the captures that they own or wait for.
 *
 * The functions that take an @extack carry out the commands of uapi/control.h, and return as those
 * of capture.h do. A @token names a client, and an @id a session.
 */
#ifndef RS_CLIENTS_H
#define RS_CLIENTS_H

#include <linux/poll.h>

#include "capture.h"

/* How a capture or a snapshot ended, in the words of its collector. */
struct rs_exit_report {
	bool failed;
	char text[RS_EXIT_REPORT_SIZE];
};

/* A capture that is meant for a collector, as its users know it. */
struct rs_session {
	struct list_head link;
	struct rs_capture *capture;
	struct rs_capture_label label;
	bool is_claimed; /* it has an owner, or is being adopted or discarded */
	u32 snapshots_asked; /* the number of the latest request */
	u32 snapshots_served; /* the number of the last that was served */
	struct rs_exit_report report; /* for when it has ended */
};

/* An open /dev/ringside. */
struct rs_client {
	struct list_head link;
	u64 token; /* random; names this client in netlink commands */
	struct rs_session *owned; /* or NULL */

	u32 awaited_id; /* of the session that it last asked to stop, or for a snapshot; or 0 */
	u32 awaited_snapshot; /* the number of that request, or 0 */
	__poll_t ready; /* what has come of that */
	struct rs_exit_report answer; /* valid once it is @ready */
};

/* Checks that the current task may trace the whole system. */
int rs_check_access(struct netlink_ext_ack *extack);

/* Registers a zeroed @client, and gives it a token. The caller keeps its memory. */
void rs_client_add(struct rs_client *client);

/* Unregisters @client, and ends the capture that it owns. */
void rs_client_remove(struct rs_client *client);

/*
 * Returns the capture that @client owns, or NULL. Its rings exist for as long as the caller holds
 * the client's file. It takes no lock.
 */
struct rs_capture *rs_client_capture(const struct rs_client *client);

/* Returns the EPOLL* bits that uapi/ring.h describes. It takes no lock. */
__poll_t rs_client_poll(const struct rs_client *client);

/*
 * Starts a capture that the client then owns; or, if @label has an id, adopts that one. It
 * completes @label, and sets *@start_time.
 */
int rs_session_start(u64 token, const struct rs_capture_config *config,
		     struct rs_capture_label *label, u64 *start_time,
		     struct netlink_ext_ack *extack);

/* Starts a capture without an owner, and returns it. Call it before the device is registered. */
struct rs_capture *rs_session_start_unowned(const struct rs_capture_config *config,
					    struct netlink_ext_ack *extack);

/* Stops recording. A capture without an owner is discarded. @token may be 0. */
int rs_session_stop(u32 id, u64 token, struct netlink_ext_ack *extack);

/* Ends and frees every session. There must be no client. */
void rs_sessions_exit(void);

/* Returns the capture that the client owns, for the caller to put; or an ERR_PTR(). */
struct rs_capture *rs_session_get_capture(u64 token, struct netlink_ext_ack *extack);

/* Keeps a copy of the owner's exit report, to be shown once the capture has ended. */
int rs_session_report(u64 token, bool failed, const char *text, struct netlink_ext_ack *extack);

/* Asks the owner for a snapshot, on behalf of any client. */
int rs_session_ask_snapshot(u32 id, u64 token, struct netlink_ext_ack *extack);

/* Wakes the clients whose requests, up to number @snapshots, the owner has served. */
int rs_session_served(u64 token, u32 snapshots, bool failed, const char *text,
		      struct netlink_ext_ack *extack);

/* What RS_CMD_STATUS describes. */
struct rs_status {
	const struct list_head *sessions; /* all that are running */
	const struct rs_session *chosen; /* or NULL */
	bool is_running; /* the chosen one is */
	const struct rs_exit_report *report; /* or NULL */
};

/* Fills in @status, which stays valid until rs_sessions_unlock_status(). Either key may be 0. */
void rs_sessions_lock_status(struct rs_status *status, u32 id, u64 token);
void rs_sessions_unlock_status(void);

#endif
