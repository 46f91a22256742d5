/* SPDX-License-Identifier: MIT */
/* Numbered files: trace.0001.pftrace and on. Functions that fail have said why. */
#ifndef SYSTEM_NUMBERED_FILES_H
#define SYSTEM_NUMBERED_FILES_H

#include "system/output_file.h"

struct series {
	char *folder; /* "", or it ends in a slash */
	char *stem;
	const char *extension;
	char *name; /* of the last file made */
	unsigned long first; /* the number of the first that we made, or 0 */
	unsigned long last;
};

/* Checks that files can be made, and makes none. */
int series_init(struct series *series, const char *output);
void series_destroy(struct series *series);

/* Makes the next file, which is numbered after all that are there. */
int series_create(struct series *series, struct output_file *file);
void series_discard_last(const struct series *series);

/* Deletes the oldest files until @keep are left, but none numbered below @floor. */
void series_prune(const struct series *series, unsigned long keep, unsigned long floor);

#endif
