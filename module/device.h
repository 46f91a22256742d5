/* SPDX-License-Identifier: GPL-2.0-only */
/* /dev/ringside, through which the collector owns a capture and reads it. */
#ifndef RS_DEVICE_H
#define RS_DEVICE_H

/* Creates the device. Returns 0 or a negative errno. */
int rs_device_register(void);

/* Removes the device. */
void rs_device_unregister(void);

#endif
