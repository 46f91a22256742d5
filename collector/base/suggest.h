/* SPDX-License-Identifier: MIT */
/* Finds the name that a mistyped one was meant to be. */
#ifndef BASE_SUGGEST_H
#define BASE_SUGGEST_H

#include "base/base.h"

struct suggestion {
	const char *typed;
	const char *best; /* NULL if nothing is near */
	size_t distance; /* the edits from ->typed to ->best, which a better name must beat */
};

/* Starts a search for the name nearest to @typed. */
struct suggestion suggestion_for(const char *typed);

/* Makes @name the best one if it is the nearest so far. The string is not copied. */
void suggestion_consider(struct suggestion *suggestion, const char *name);

#endif
