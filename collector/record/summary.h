/* SPDX-License-Identifier: MIT */
/* What `record` tells the user, while it runs and at the end. */
#ifndef RECORD_SUMMARY_H
#define RECORD_SUMMARY_H

#include "capture/control.h"
#include "writer/writer.h"

/* These draw and erase the one line of progress, on a standard error that is a terminal. */
void show_progress(uint64_t elapsed, const struct module_status *status, uint64_t bytes);
void erase_progress(void);

/* Returns the lines that end a recording of @elapsed ns, for the caller to free. */
char *summarize(const struct module_status *final, uint64_t elapsed, const char *destination,
		const struct writer_totals *totals);

#endif
