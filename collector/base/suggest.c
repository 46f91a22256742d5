// SPDX-License-Identifier: MIT
#include "base/suggest.h"

#include <ctype.h>
#include <string.h>

#define MAX_NAME 64

/* Levenshtein's, without regard to case. */
static size_t edit_distance(const char *typed, const char *name)
{
	const size_t size = strnlen(name, MAX_NAME);
	size_t row[MAX_NAME + 1];
	int folded[MAX_NAME];

	row[0] = 0;
	for (size_t i = 1; i <= size; i++) {
		row[i] = i;
		folded[i - 1] = tolower((unsigned char)name[i - 1]);
	}
	for (; *typed; typed++) {
		const int letter = tolower((unsigned char)*typed);
		size_t diagonal = row[0]++;

		for (size_t i = 1; i <= size; i++) {
			const size_t replaced = diagonal + (letter != folded[i - 1]);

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
	const size_t typed_size = strlen(typed), size = strnlen(name, MAX_NAME);
	const bool is_part = typed_size > 2 && strcasestr(name, typed);
	size_t distance;

	/* A kernel has 100,000 names, and their length alone rules out many. */
	if (!is_part && MAX(size, typed_size) - MIN(size, typed_size) > suggestion->distance)
		return;
	distance = edit_distance(typed, name);
	/* A part of a name is as good as a slip. */
	if (is_part)
		distance = MIN(distance, 2);
	if (distance < suggestion->distance ||
	    (distance == suggestion->distance && suggestion->best &&
	     edit_distance(typed, name) < edit_distance(typed, suggestion->best))) {
		suggestion->best = name;
		suggestion->distance = distance;
	}
}
