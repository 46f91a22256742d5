// SPDX-License-Identifier: MIT
#include "cli/suggest.h"

#include <ctype.h>
#include <string.h>

#define MAX_NAME 64

/* Levenshtein's, without regard to case. */
static size_t edit_distance(const char *typed, const char *name)
{
	const size_t size = strnlen(name, MAX_NAME);
	size_t row[MAX_NAME + 1];

	for (size_t i = 0; i <= size; i++)
		row[i] = i;
	for (; *typed; typed++) {
		size_t diagonal = row[0]++;

		for (size_t i = 1; i <= size; i++) {
			const size_t replaced = diagonal +
						(tolower((unsigned char)*typed) != name[i - 1]);

			diagonal = row[i];
			row[i] = MIN(replaced, MIN(row[i], row[i - 1]) + 1);
		}
	}
	return row[size];
}

struct suggestion suggestion_for(const char *typed)
{
	return (struct suggestion){ .typed = typed, .distance = strlen(typed) / 2 + 1 };
}

void suggestion_consider(struct suggestion *suggestion, const char *name)
{
	const char *typed = suggestion->typed;
	size_t distance = edit_distance(typed, name);

	/* A part of a name is as good as a slip. */
	if (strlen(typed) > 2 && strcasestr(name, typed))
		distance = MIN(distance, 2);
	if (distance < suggestion->distance ||
	    (distance == suggestion->distance && suggestion->best &&
	     edit_distance(typed, name) < edit_distance(typed, suggestion->best))) {
		suggestion->best = name;
		suggestion->distance = distance;
	}
}
