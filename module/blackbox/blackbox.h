/* SPDX-License-Identifier: GPL-2.0-only */
/* The black box: a capture that needs no collector, into memory that outlasts a reset. */
#ifndef RS_BLACKBOX_H
#define RS_BLACKBOX_H

#include "../capture.h"

/*
 * Takes the memory that @parameter names, keeps any crash that is there, and starts recording
 * @selection. Returns 0, or a negative errno after logging why.
 */
int rs_blackbox_init(const char *parameter, const struct rs_selection *selection);

/* Undoes that, if it was done. */
void rs_blackbox_exit(void);

/* Fills in @status. Its size is 0 if there is no black box. */
void rs_blackbox_status(struct rs_box_status *status);

/* The device's read() of the oldest bank that is held, as uapi/ring.h describes it. */
ssize_t rs_blackbox_read(char __user *to, size_t room, loff_t offset);

/* Frees the held bank @serial, and starts recording if that had stopped. */
int rs_blackbox_release(u32 serial, struct netlink_ext_ack *extack);

#endif
