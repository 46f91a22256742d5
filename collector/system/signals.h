/* SPDX-License-Identifier: MIT */
/*
 * Takes the signals that end a capture, and passes them on to the command. They are blocked and
 * read from a descriptor, so one thread can take them while another is stuck in the kernel.
 */
#ifndef SYSTEM_SIGNALS_H
#define SYSTEM_SIGNALS_H

#include <sys/types.h>

#include "base/base.h"

/*
 * Blocks the signals; call it before any thread is started. Returns a descriptor that is readable
 * while one is pending, or -1 after saying why. SIGPIPE and SIGXFSZ are among them, so that a
 * write fails with an errno instead.
 */
int signals_catch(void);

/*
 * Takes the pending signals, as if they had come at @now. Returns whether one asks for the end, or
 * tells that the command has ended. A second request for the end kills the process.
 */
bool signals_read(uint64_t now);

/* Returns the last SIGINT, SIGTERM or SIGHUP that has come, or 0. */
int signals_end_requested(void);

/* Returns whether SIGUSR1 has come since the last call. */
bool signals_take_snapshot_request(void);

/* Goes back to the mask and the actions that signals_catch() found. It is for a child. */
void signals_restore(void);

/*
 * Does fork() and signals_restore() for the command, which from then on gets those three signals
 * too. Fails with EINTR if one has come already.
 */
pid_t signals_fork_command(void);

/* Passes no more signals on. Call it before the command is reaped, and its pid can be reused. */
void signals_forget_command(void);

#endif
