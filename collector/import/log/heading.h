/* SPDX-License-Identifier: MIT */
/* Recognizes a log's columns by their names. docs/import.md lists the names. */
#ifndef IMPORT_LOG_HEADING_H
#define IMPORT_LOG_HEADING_H

#include "base/text.h"

/* What a column means. */
enum role {
	ROLE_OTHER, /* its cells become annotations */
	ROLE_TIME,
	ROLE_DATE,
	ROLE_NAME,
	ROLE_DURATION,
	ROLE_END,
	ROLE_TRACK,
	ROLE_VALUE,
	ROLE_FLOW,
	ROLES
};

/* The name of a CSV column, or a JSON key. */
struct heading {
	char name[64];
	enum role role;
	unsigned int rank; /* of two columns with one role, the lower rank gets it */
	uint64_t unit; /* in nanoseconds, as from "time_ms"; or 0 if the name has none */
	bool is_utc; /* as in "Time (UTC)" */
	bool is_start; /* it is a time that an end may follow */
};

/* Returns the heading called @name. Letter case, spaces and punctuation make no difference. */
struct heading heading_of(struct text name);

#endif
