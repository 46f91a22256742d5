/* SPDX-License-Identifier: MIT */
/* Turns the signals that end a capture, and a child's death, into a readable descriptor. */
#ifndef SYSTEM_SIGNALS_H
#define SYSTEM_SIGNALS_H

#include <stdbool.h>
#include <sys/types.h>

/* Returns the descriptor, or -1 after saying why. */
int signals_catch(void);
void signals_acknowledge(void);

/* Returns the signal that asked for the end, or 0. */
int signals_end_requested(void);

/* Whether SIGUSR1 has come since the last call. */
bool signals_take_snapshot_request(void);

/* From now on, a signal that is sent to us alone also goes to this process; 0 for none. */
void signals_forward_to(pid_t pid);

/* In a new child: puts back what signals_catch() found. */
void signals_restore(void);

#endif
