/* SPDX-License-Identifier: MIT */
/*
 * The file, pipe or device that a trace goes to. Unless its comment says otherwise, a function
 * returns 0, or -1 after saying why.
 */
#ifndef SYSTEM_OUTPUT_FILE_H
#define SYSTEM_OUTPUT_FILE_H

#include "base/base.h"

struct output_file {
	const char *name; /* for messages */
	char *path; /* of a regular file; NULL for a pipe, a device or a numbered file */
	int fd; /* -1 unless it is open */
};

/*
 * Checks what it can of @path, which is lent and may be "-", and changes no file. It opens a
 * pipe or a device at once, and so waits if a FIFO has no reader.
 */
int output_file_prepare(struct output_file *file, const char *path);

/*
 * Makes a prepared file, and keeps any earlier one as FILE.old. A pipe or a device needs
 * nothing.
 */
int output_file_create(struct output_file *file);

/* Checks that a file could be made beside @path. */
int output_file_check_folder(const char *path);

/* Makes a file that must not exist yet, with no need to prepare it. @path is lent. */
int output_file_create_new(struct output_file *file, const char *path);

/* Makes the file and its name outlast a reset. Returns 0 or an errno, and prints nothing. */
int output_file_sync(const struct output_file *file);

/* Closes the file, if it is open, and reports @error: the errno of a write that failed, or 0. */
int output_file_close(struct output_file *file, int error);

#endif
