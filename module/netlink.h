/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RS_NETLINK_H
#define RS_NETLINK_H

int rs_netlink_register(void);
void rs_netlink_unregister(void);

#endif
