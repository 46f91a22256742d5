/* SPDX-License-Identifier: MIT */
/* The file that a trace goes to. Functions that fail have said why. */
#ifndef SYSTEM_OUTPUT_FILE_H
#define SYSTEM_OUTPUT_FILE_H

#include "base/base.h"

struct output_file {
	const char *name; /* for messages */
	char *path; /* of a regular file that is yet to be made */
	int fd;
};

/* Checks what it can and changes nothing. It waits if a FIFO has no reader. */
int output_file_prepare(struct output_file *file, const char *path);

/* Makes the file, and keeps any earlier one as FILE.old. */
int output_file_create(struct output_file *file);

/* Checks that a file could be made beside this one. */
int output_file_check_folder(const char *path);

/* Makes a file that must not exist yet. The path is only lent. */
int output_file_create_new(struct output_file *file, const char *path);

/* Makes the file and its name outlast a reset. Returns an errno, or 0. */
int output_file_sync(const struct output_file *file);

/* @error is the errno of a write that failed, or 0. */
int output_file_close(struct output_file *file, int error);

#endif
