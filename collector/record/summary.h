/* SPDX-License-Identifier: MIT */
/* What `record` tells the user, while it runs and at the end. */
#ifndef RECORD_SUMMARY_H
#define RECORD_SUMMARY_H

#include "capture/control.h"
#include "writer/writer.h"

/* Returns false if standard error is a full pipe, or a terminal that Ctrl-S has stopped. */
bool stderr_is_ready(void);

/* These draw and erase the one line of progress, on a standard error that is a terminal. */
void show_progress(uint64_t elapsed, const struct module_status *status, uint64_t bytes);
void erase_progress(void);

/* Tells a terminal that is ready why we have not ended yet. Any thread may call it. */
void show_waiting(void);

/*
 * Returns the lines that end a recording of @elapsed ns, for the caller to free. @excess_lag is
 * how far the disk fell behind, if that was more than --sync allows, or else 0.
 */
char *summarize(const struct module_status *final, uint64_t elapsed, const char *destination,
		const struct writer_totals *totals, uint64_t excess_lag);

#endif
