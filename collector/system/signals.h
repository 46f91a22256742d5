/* SPDX-License-Identifier: MIT */
/* Turns the signals that end a capture, and a child's death, into a readable descriptor. */
#ifndef SYSTEM_SIGNALS_H
#define SYSTEM_SIGNALS_H

#include <stdbool.h>
#include <sys/types.h>

/*
 * Installs the handlers. Returns a descriptor that each signal makes readable, or -1 after
 * saying why. SIGPIPE and SIGXFSZ are caught too, so that a write fails with an errno instead.
 */
int signals_catch(void);

/* Makes the descriptor unreadable until the next signal. */
void signals_acknowledge(void);

/* Returns the last SIGINT, SIGTERM or SIGHUP that has come, or 0. */
int signals_end_requested(void);

/* Returns whether SIGUSR1 has come since the last call. */
bool signals_take_snapshot_request(void);

/* Passes those three signals on to @pid, unless they come from a terminal. 0 stops that. */
void signals_forward_to(pid_t pid);

/* Puts back the handlers and the mask that signals_catch() found. A child calls it before exec. */
void signals_restore(void);

#endif
