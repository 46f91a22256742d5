/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RS_EVENTS_MARKER_H
#define RS_EVENTS_MARKER_H

int rs_marker_register(void);
void rs_marker_unregister(void);

#endif
