/* SPDX-License-Identifier: MIT */
/* Finds the name that a mistyped one was meant to be. */
#ifndef BASE_SUGGEST_H
#define BASE_SUGGEST_H

#include "base/base.h"

struct suggestion {
	const char *typed;
	const char *best; /* NULL if nothing is near */
	size_t distance;
};

struct suggestion suggestion_for(const char *typed);
void suggestion_consider(struct suggestion *suggestion, const char *name);

#endif
