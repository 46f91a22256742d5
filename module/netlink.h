/* SPDX-License-Identifier: GPL-2.0-only */
/* The generic netlink family of uapi/control.h. */
#ifndef RS_NETLINK_H
#define RS_NETLINK_H

/* Registers the family. Returns 0 or a negative errno. */
int rs_netlink_register(void);

/* Unregisters the family, and waits for any command that is running. */
void rs_netlink_unregister(void);

#endif
