/* SPDX-License-Identifier: MIT */
/*
 * What another tracer has recorded that matches none of our events. An importer passes it in as
 * TrackEvents, by writer_add_track_event().
 */
#ifndef WRITER_IMPORTED_H
#define WRITER_IMPORTED_H

#include "writer/state.h"

/* Cuts the imported slices that a task has open. */
void imported_cut_task(struct writer *writer, uint64_t time, struct task *task);

/* Cuts every imported slice that is still open at the end of the trace. */
void imported_finish(struct writer *writer, uint64_t time);

#endif
