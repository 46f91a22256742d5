/* SPDX-License-Identifier: MIT */
/* Interprets a row of a log as a slice, an instant or a counter's value. */
#ifndef IMPORT_LOG_ENTRY_H
#define IMPORT_LOG_ENTRY_H

#include "import/log/cells.h"
#include "import/log/rows.h"
#include "model/track_event.h"

/* A time from the epoch is at least this, which is in 1973. A smaller one is from any origin. */
#define MIN_EPOCH_S 1e8

/* What one row means. Its texts belong to the row. */
struct entry {
	int64_t time; /* in nanoseconds */
	bool is_from_epoch;
	int64_t duration; /* of a slice; otherwise 0 */
	const char *track; /* may be "" */
	struct track_event te;
};

/* The source of entries, and what its earlier rows say about the later ones. */
struct entry_reader {
	struct rows rows;
	uint64_t given_unit; /* from --unit, in nanoseconds; or 0 */
	uint64_t time_unit; /* of the first time that was a number, or 0 */
	bool counts_ns; /* its first time was a large number, but no date in any unit */
	bool has_decimal_commas;
	enum date_order date_order;
	/* The first date that was read before the order was known. The line is 0 if there is none. */
	unsigned long guessed_line;
	char guessed_date[41];
	/* Each of these warnings is printed once. */
	bool warned_of_zone;
	bool warned_of_unit;
	bool warned_of_text;
};

/* Reads the next row into @entry. Returns 1, 0 at the end, or -1 after printing why. */
int entry_next(struct entry_reader *reader, struct entry *entry);

#endif
