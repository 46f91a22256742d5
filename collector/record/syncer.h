/* SPDX-License-Identifier: MIT */
/* A thread that syncs files, one after another, so that the rings are read meanwhile. */
#ifndef RECORD_SYNCER_H
#define RECORD_SYNCER_H

#include "capture/capture.h"
#include "system/output_file.h"

struct syncer;

/*
 * Starts the thread, which writes to the eventfd @wakeup_fd when a finished file is on the disk and
 * when a sync fails. @capture is its clock. Returns NULL after saying why.
 */
struct syncer *syncer_new(const struct capture *capture, int wakeup_fd);

/* Waits for the syncs that are left, and ends the thread. @syncer may be NULL. */
void syncer_free(struct syncer *syncer);

/*
 * These ask for a sync of @file, which the caller may close at once. The open file holds the events
 * up to @time. They wait only if hundreds of files are waiting already.
 */
void syncer_add_open(struct syncer *syncer, const struct output_file *file, uint64_t time);
void syncer_add_finished(struct syncer *syncer, const struct output_file *file);

/* Returns how many finished files are not known to be on the disk. */
unsigned long syncer_unsynced_files(struct syncer *syncer);

/* Returns the longest time, in ns, for which an event of an open file has waited for the disk. */
uint64_t syncer_worst_lag(struct syncer *syncer);

/* Returns -1 if a sync has failed, and says why the first time. With @wait, it waits for all. */
int syncer_check(struct syncer *syncer, bool wait);

#endif
