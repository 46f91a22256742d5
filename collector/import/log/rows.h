/* SPDX-License-Identifier: MIT */
/* A log as rows of named cells, whether it is CSV or JSON Lines. Functions that fail have said why. */
#ifndef IMPORT_LOG_ROWS_H
#define IMPORT_LOG_ROWS_H

#include <stdio.h>

#include "base/text.h"

#define MAX_ROW_SIZE ((size_t)1 << 20)
#define MAX_CELLS 120

enum role {
	ROLE_OTHER,
	ROLE_TIME,
	ROLE_DATE,
	ROLE_NAME,
	ROLE_DURATION,
	ROLE_TRACK,
	ROLE_VALUE,
	ROLE_FLOW,
	ROLES
};

struct heading {
	char name[64];
	enum role role;
	unsigned int rank; /* of two for one role, the lower has it */
	uint64_t unit; /* in nanoseconds, or 0 */
};

struct heading heading_of(struct text name);

/* Each is UTF-8 with a NUL after it, and has no spaces around it. */
struct row {
	size_t count;
	struct heading headings[MAX_CELLS];
	const char *cells[MAX_CELLS];
};

struct rows {
	const char *name;
	FILE *file;
	bool is_json;
	char separator; /* 0 until the header has been found */
	unsigned long line; /* on which the row in hand begins */
	unsigned long next_line;
	char *raw;
	char *text;
	size_t text_size;
	struct row row;
};

/* Close it either way. */
int rows_open(struct rows *rows, const char *path);
void rows_rewind(struct rows *rows);
void rows_close(struct rows *rows);

/* Returns 1 with a row, or 0 at the end. */
int rows_next(struct rows *rows);

int rows_fail(const struct rows *rows, const char *format, ...) PRINTF_LIKE(2, 3);

#endif
