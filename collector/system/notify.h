/* SPDX-License-Identifier: MIT */
/* Lets `record` run as a systemd service of Type=notify. */
#ifndef SYSTEM_NOTIFY_H
#define SYSTEM_NOTIFY_H

/* Tells systemd, if it listens, that recording has begun. Hides its socket from our children. */
void notify_ready(void);

#endif
