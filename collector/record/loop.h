/* SPDX-License-Identifier: MIT */
/*
 * The collector's main loop: it sleeps until there is work, and then runs a round. A round hands
 * all events up to the present to the recording's mode.
 */
#ifndef RECORD_LOOP_H
#define RECORD_LOOP_H

#include "record/recording.h"

/* Runs one round that flushes the file. Returns 0, or -1 if the recording cannot go on. */
int loop_flush(struct recording *recording);

/* Runs rounds until it is time to end. Returns 0, or -1 if the recording cannot go on. */
int loop_run(struct recording *recording);

#endif
