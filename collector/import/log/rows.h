/* SPDX-License-Identifier: MIT */
/* A log as rows of named cells, whether it is CSV or JSON Lines. */
#ifndef IMPORT_LOG_ROWS_H
#define IMPORT_LOG_ROWS_H

#include "import/log/heading.h"
#include "import/log/log_file.h"

struct row {
	size_t count;
	struct heading headings[MAX_CELLS];
	const char *cells[MAX_CELLS]; /* in UTF-8, with no spaces around them */
};

struct rows {
	struct log_file file; /* the caller opens and closes it */
	char separator; /* of CSV; 0 until the header has been found */
	struct row row; /* the current one */
};

/* Goes back to the log's start. */
void rows_rewind(struct rows *rows);

/* Reads the next row into rows->row. Returns 1, 0 at the end, or -1 after printing why. */
int rows_next(struct rows *rows);

#endif
