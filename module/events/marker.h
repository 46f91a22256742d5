/* SPDX-License-Identifier: GPL-2.0-only */
/* /dev/ringside-marker, through which applications add their own events. */
#ifndef RS_EVENTS_MARKER_H
#define RS_EVENTS_MARKER_H

/* Creates the device. Returns 0 or a negative errno. */
int rs_marker_register(void);

/* Removes the device. No capture may be running. */
void rs_marker_unregister(void);

#endif
