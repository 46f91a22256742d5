/* SPDX-License-Identifier: GPL-2.0-only */
/* Records RS_SLEEP in every capture, and tells the clock of each suspend. */
#ifndef RS_EVENTS_SLEEP_H
#define RS_EVENTS_SLEEP_H

#include <linux/types.h>

/* These are for the module's load and unload. The first returns 0 or a negative errno. */
int rs_sleep_init(void);
void rs_sleep_exit(void);

/* Tells whether there is any capture. It may sleep. */
void rs_sleep_set_wanted(bool wanted);

#endif
