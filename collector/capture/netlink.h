/* SPDX-License-Identifier: MIT */
/* Sends control.c's requests to the module's netlink family, and explains their errors. */
#ifndef CAPTURE_NETLINK_H
#define CAPTURE_NETLINK_H

#include <netlink/genl/genl.h>

#include "capture/control.h"

/* Is given each attribute of a reply. */
typedef void attribute_taker(const struct nlattr *attribute, void *result);

/* Returns an empty request, which netlink_exchange() frees. */
struct nl_msg *netlink_request(const struct control *control, enum rs_command command);

/*
 * Sends and frees @request, and waits for the answer. Gives the reply to @take, which may be
 * NULL. Returns 0 or an errno, and prints nothing.
 */
int netlink_exchange(struct control *control, struct nl_msg *request, attribute_taker *take,
		     void *result);

/*
 * Returns 0 if the last exchange's @error is 0. Otherwise says why we "cannot @action", in the
 * module's own words if it gave any, and returns -1.
 */
int netlink_explain(const struct control *control, int error, const char *action);

/* Returns the extended ack of the last exchange, or "". */
const char *netlink_reason(const struct control *control);

#endif
