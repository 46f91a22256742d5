/* SPDX-License-Identifier: MIT */
/* A log as lines of text: its encoding, its line ends, and the memory for one row's cells. */
#ifndef IMPORT_LOG_LOG_FILE_H
#define IMPORT_LOG_LOG_FILE_H

#include <stdio.h>

#include "base/text.h"

#define MAX_ROW_SIZE ((size_t)1 << 20)
#define MAX_CELLS 120

/* A few warnings of each of these kinds are printed. */
enum log_warning {
	WARNING_JOINED,
	WARNING_SKIPPED,
	WARNING_ENCODING,
	WARNING_REBOOT,
	LOG_WARNINGS
};

struct log_file {
	const char *name; /* for messages */
	FILE *stream; /* the log, or a copy of it that is seekable and in UTF-8 */
	bool is_json;
	unsigned long line; /* on which the current record begins */
	unsigned long next_line;
	char *record; /* the current record's bytes */
	char *cells; /* its cells in UTF-8, each with a NUL after it */
	size_t cells_size;

	bool has_rows; /* the caller sets this once it has taken a row */
	bool lacks_line_end; /* the current record is one line, which runs into the end of the file */
	unsigned long cut_line; /* the last line, if it is left out as cut off; or 0 */
	bool is_quiet; /* the caller sets this when it reads the log again */
	unsigned int warning_counts[LOG_WARNINGS];
};

/*
 * Opens @path; "-" is standard input. @encoding is iconv's name for it, or NULL. Returns 0, or -1
 * after printing why. Close it either way.
 */
int log_file_open(struct log_file *file, const char *path, const char *encoding);
void log_file_close(struct log_file *file);

/* Goes back to the first line. */
void log_file_rewind(struct log_file *file);

/*
 * Reads the next record, which @file owns. It is one line; but if @separator is not 0, it goes on
 * through line ends in quoted CSV cells. Returns 1, 0 at the end, or -1 after printing why.
 */
int log_file_next(struct log_file *file, char separator, struct text *record);

/* Returns @cell as a trimmed UTF-8 string. It lasts until log_file_drop_cells(). */
const char *log_file_keep_cell(struct log_file *file, struct text cell);

static inline void log_file_drop_cells(struct log_file *file)
{
	file->cells_size = 0;
}

/*
 * Prints an error about the current record, and returns -1. The last line is the remedy. If the
 * record may just have been cut off, it prints a warning instead, and sets ->cut_line.
 */
int log_file_fail(struct log_file *file, const char *format, ...) PRINTF_LIKE(2, 3);

/* Prints the warning @text about @line, unless there have been enough of its @kind. */
void log_file_warn(struct log_file *file, enum log_warning kind, unsigned long line,
		   const char *text);

#endif
