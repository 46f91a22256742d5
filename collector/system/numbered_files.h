/* SPDX-License-Identifier: MIT */
/*
 * Makes and deletes numbered files. For the output trace.pftrace they are trace.0001.pftrace and
 * so on. A function that returns an int returns 0, or -1 after saying why.
 */
#ifndef SYSTEM_NUMBERED_FILES_H
#define SYSTEM_NUMBERED_FILES_H

#include "system/output_file.h"

struct numbered_files {
	char *folder; /* "", or it ends in a slash */
	char *stem; /* the name before the number */
	const char *extension; /* with its dot, or "" */
	char *name; /* of the last file made */
	unsigned long first; /* the number of the first that we made, or 0 */
	unsigned long last; /* the number of the last that we made */
};

/* Checks that files can be made, and makes none. @output is lent. Destroy @files either way. */
int numbered_files_init(struct numbered_files *files, const char *output);
void numbered_files_destroy(struct numbered_files *files);

/* Makes the next file, which is numbered after all that are there. */
int numbered_files_create(struct numbered_files *files, struct output_file *file);

/* Deletes the last file that was made. */
void numbered_files_discard_last(const struct numbered_files *files);

/* Of the files numbered @floor or higher, deletes the oldest until @keep are left. */
void numbered_files_prune(const struct numbered_files *files, unsigned long keep,
			  unsigned long floor);

#endif
