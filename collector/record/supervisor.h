/* SPDX-License-Identifier: MIT */
/*
 * A thread that stops the recording on time: at a signal, or at the end of the duration or of the
 * command. The main thread cannot be trusted with that, because a write to a pipe, a terminal or a
 * disk may last for ever. This thread touches no file, and takes signals until the process ends.
 */
#ifndef RECORD_SUPERVISOR_H
#define RECORD_SUPERVISOR_H

#include "capture/capture.h"

/*
 * Catches the signals, and starts the thread. Returns an eventfd that it writes to after each
 * signal and after stopping, or -1 after saying why.
 */
int supervisor_start(void);

/* Lets it stop @capture, which must be ours. A @duration of 0 is no limit. */
void supervisor_arm(const struct capture *capture, uint64_t duration);

/* Call this before the device is closed, since the next capture may be someone else's. */
void supervisor_disarm(void);

/* Returns whether it has stopped the capture, or has tried to. */
bool supervisor_has_stopped(void);

#endif
