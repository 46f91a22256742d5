/* SPDX-License-Identifier: MIT */
/*
 * Finds where a CPU's events stop and start again: at the start of a capture, a loss, hotplug,
 * suspend and the stop. Tells the groups through their gap hooks.
 */
#ifndef WRITER_GAPS_H
#define WRITER_GAPS_H

#include "writer/state.h"

/* For RS_CPU_STATE and RS_SLEEP. */
extern const struct event_handler gap_handlers[];

/* Cuts whatever is open in a task that is gone. */
void gaps_end_task(struct writer *writer, uint64_t time, struct task *task);

#endif
