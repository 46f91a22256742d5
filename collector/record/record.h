/* SPDX-License-Identifier: MIT */
/* Makes one recording, from loading the module to printing the summary. */
#ifndef RECORD_RECORD_H
#define RECORD_RECORD_H

#include "record/options.h"
#include "system/child.h"

/*
 * Records until the duration is over, the command ends, or a signal or `ringside stop` comes.
 * Runs the command, if there is one, as @child, which may still be running afterwards.
 * Returns 0, or -1 after saying why. With --background, only the forked collector returns.
 */
int record(const struct record_options *options, struct child *child);

#endif
