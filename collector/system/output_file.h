/* SPDX-License-Identifier: MIT */
/*
 * The file, pipe or device that a command writes. An earlier file becomes FILE.old, but only once
 * the new one is known to be worth keeping. Unless its comment says otherwise, a function returns
 * 0, or -1 after saying why.
 */
#ifndef SYSTEM_OUTPUT_FILE_H
#define SYSTEM_OUTPUT_FILE_H

#include "system/backup.h"

/* What output_file_close() must take back. */
enum output_state { OUTPUT_SETTLED, OUTPUT_DRAFT, OUTPUT_UNCOMMITTED };

struct output_file {
	const char *name; /* for messages */
	char *path; /* of a regular file; NULL for a pipe, a device or standard output */
	int fd; /* -1 unless it is open */
	bool has_earlier; /* there was a file at ->path when it was prepared */
	bool is_picture; /* it is not a trace, and so is not private */
	enum output_state state;
	struct backup backup;
};

/*
 * Checks what it can of the trace @path, which is lent and may be "-", and changes no file. It
 * opens a pipe or a device at once, and so waits if a FIFO has no reader.
 */
int output_file_prepare(struct output_file *file, const char *path);

/* Does the same for the picture of --svg. That takes the owner and mode of an earlier one. */
int output_file_prepare_picture(struct output_file *file, const char *path);

/* Returns the FILE.old that writing @path would replace, for the caller to free. */
char *output_file_backup_name(const char *path);

/*
 * Makes a prepared file under its own name, so that what is written outlasts a crash. Without
 * output_file_commit(), closing it puts the earlier files back. A pipe or a device needs neither.
 */
int output_file_create(struct output_file *file);
void output_file_commit(struct output_file *file);

/* Makes a prepared file as a draft, which closing it deletes. No other file changes. */
int output_file_create_draft(struct output_file *file);

/* Syncs a draft and puts it in place, unless there was an @error. Then does output_file_close(). */
int output_file_finish_draft(struct output_file *file, int error);

/* Checks that a file could be made beside @path. */
int output_file_check_folder(const char *path);

/* Makes a file that must not exist yet, with no need to prepare it. @path is lent. */
int output_file_create_new(struct output_file *file, const char *path);

/* Makes the file and its name outlast a reset. Returns 0 or an errno, and prints nothing. */
int output_file_sync(const struct output_file *file);

/* Closes the file, if it is open, and reports @error: the errno of a write that failed, or 0. */
int output_file_close(struct output_file *file, int error);

#endif
