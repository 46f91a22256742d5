/* SPDX-License-Identifier: MIT */
/* Tells systemd, if it is listening, that the probes are live. A COMMAND will not find the socket. */
#ifndef SYSTEM_NOTIFY_H
#define SYSTEM_NOTIFY_H

void notify_ready(void);

#endif
