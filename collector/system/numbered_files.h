/* SPDX-License-Identifier: MIT */
/* Numbered files: trace.0001.pftrace and on. Functions that fail have said why. */
#ifndef SYSTEM_NUMBERED_FILES_H
#define SYSTEM_NUMBERED_FILES_H

#include "system/output_file.h"

struct numbered_files {
	char *folder; /* "", or it ends in a slash */
	char *stem;
	const char *extension;
	char *name; /* of the last file made */
	unsigned long first; /* the number of the first that we made, or 0 */
	unsigned long last;
};

/* Checks that files can be made, and makes none. */
int numbered_files_init(struct numbered_files *files, const char *output);
void numbered_files_destroy(struct numbered_files *files);

/* Makes the next file, which is numbered after all that are there. */
int numbered_files_create(struct numbered_files *files, struct output_file *file);
void numbered_files_discard_last(const struct numbered_files *files);

/* Deletes the oldest files until @keep are left, but none numbered below @floor. */
void numbered_files_prune(const struct numbered_files *files, unsigned long keep,
			  unsigned long floor);

#endif
