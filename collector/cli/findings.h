/* SPDX-License-Identifier: MIT */
/* Prints what `doctor` finds as it goes, as text or as JSON. */
#ifndef CLI_FINDINGS_H
#define CLI_FINDINGS_H

#include "base/base.h"

/* Only a problem stands in the way of recording. */
enum verdict { VERDICT_OK, VERDICT_NOTE, VERDICT_PROBLEM };

struct findings {
	bool json;
	unsigned int count;
	unsigned int problems;
};

/* The text is a line that states the finding. Any further lines are its remedy. */
void findings_add(struct findings *findings, const char *check, enum verdict verdict,
		  const char *format, ...) PRINTF_LIKE(4, 5);
void findings_finish(const struct findings *findings);

#endif
