/* SPDX-License-Identifier: MIT */
/* Prints what `doctor` finds as it goes, as text or as JSON. */
#ifndef CLI_FINDINGS_H
#define CLI_FINDINGS_H

#include "base/json.h"

/* Only a problem stands in the way of recording. */
enum verdict { VERDICT_OK, VERDICT_NOTE, VERDICT_PROBLEM };

struct findings {
	bool is_json;
	struct json object, list; /* the JSON that is open */
	unsigned int count;
	unsigned int problems; /* how many of them have VERDICT_PROBLEM */
};

/* Begins the output. */
void findings_begin(struct findings *findings, bool is_json);

/* Prints a finding of @check. The text's first line states it, and any others are its remedy. */
void findings_add(struct findings *findings, const char *check, enum verdict verdict,
		  const char *format, ...) PRINTF_LIKE(4, 5);

/* Ends the output with the number of problems. */
void findings_finish(struct findings *findings);

#endif
