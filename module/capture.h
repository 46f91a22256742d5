/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RS_CAPTURE_H
#define RS_CAPTURE_H

#include <linux/list.h>
#include <linux/netlink.h>
#include <linux/poll.h>

#include "events/function.h"
#include "filter.h"
#include "probes.h"

/* An open /dev/ringside. */
struct rs_client {
	struct list_head node;
	u64 token;
	unsigned int captures_ended; /* before it was opened */
	u32 awaited_snapshot; /* 0 if it has asked for none */
};

/* The capture that someone asks for. */
struct rs_capture_config {
	struct rs_choice choice;
	u32 ring_size;
	struct rs_watch_list watched;
	bool is_flight;
};

struct rs_exit_report {
	bool failed;
	char text[RS_EXIT_REPORT_SIZE];
};

struct rs_capture_status {
	bool is_running;
	pid_t owner; /* 0 if there is none */
	struct rs_choice choice;
	u32 ring_size;
	u64 start_time;
	bool is_flight;
	u32 snapshots_asked;
	u64 missed_calls;
	struct rs_exit_report last;
};

int rs_check_access(struct netlink_ext_ack *extack);

void rs_capture_add_client(struct rs_client *client);
void rs_capture_remove_client(struct rs_client *client);
bool rs_capture_is_owner(const struct rs_client *client);
__poll_t rs_capture_poll(const struct rs_client *client);

int rs_capture_start(u64 token, const struct rs_capture_config *config, u64 *start_time,
		     struct netlink_ext_ack *extack);
int rs_capture_start_unowned(const struct rs_capture_config *config,
			     struct netlink_ext_ack *extack);
int rs_capture_stop(struct netlink_ext_ack *extack);
void rs_capture_resume(void);
int rs_capture_report(u64 token, bool failed, const char *text, struct netlink_ext_ack *extack);

int rs_capture_add_stacks(u64 token, const struct rs_stack_config *config,
			  struct netlink_ext_ack *extack);
int rs_capture_add_probe(u64 token, const struct rs_target *target, struct netlink_ext_ack *extack);

int rs_capture_ask_snapshot(u64 token, struct netlink_ext_ack *extack);
int rs_capture_served(u64 token, u32 snapshots, bool failed, const char *text,
		      struct netlink_ext_ack *extack);

const struct rs_capture_status *rs_capture_lock_status(void);
void rs_capture_unlock_status(void);

/* Gives the reason for an error to the user, if netlink is there to carry it. */
#define rs_refuse(extack, error, reason)        \
	({                                      \
		NL_SET_ERR_MSG(extack, reason); \
		error;                          \
	})

#endif
