// SPDX-License-Identifier: MIT
/* Ranks names by their edit distance from a mistyped one. */
#include "base/suggest.h"

#include <ctype.h>
#include <string.h>

/* Only this much of a name is compared. */
#define MAX_NAME 64
/* A name that contains the typed text counts as at most this many edits away. */
#define SUBSTRING_DISTANCE 2

/* Returns the Levenshtein distance, ignoring case. It keeps one row of the usual matrix. */
static size_t edit_distance(const char *typed, const char *name)
{
	const size_t size = strnlen(name, MAX_NAME);
	size_t row[MAX_NAME + 1];
	int lower_name[MAX_NAME];

	row[0] = 0;
	for (size_t i = 1; i <= size; i++) {
		row[i] = i;
		lower_name[i - 1] = tolower((unsigned char)name[i - 1]);
	}
	for (; *typed; typed++) {
		const int letter = tolower((unsigned char)*typed);
		size_t diagonal = row[0]++;

		for (size_t i = 1; i <= size; i++) {
			size_t replaced = diagonal;

			if (letter != lower_name[i - 1])
				replaced++;
			diagonal = row[i];
			row[i] = MIN(replaced, MIN(row[i], row[i - 1]) + 1);
		}
	}
	return row[size];
}

struct suggestion suggestion_for(const char *typed)
{
	/* A name is not near if more than half of the typed letters must change. */
	return (struct suggestion){ .typed = typed, .distance = strlen(typed) / 2 + 1 };
}

void suggestion_consider(struct suggestion *suggestion, const char *name)
{
	const char *typed = suggestion->typed;
	const size_t typed_size = strlen(typed), size = strnlen(name, MAX_NAME);
	const bool is_substring = typed_size > 2 && strcasestr(name, typed);
	size_t distance;

	/* A kernel has 100,000 names, and their length alone rules out many. */
	if (!is_substring && MAX(size, typed_size) - MIN(size, typed_size) > suggestion->distance)
		return;
	distance = edit_distance(typed, name);
	if (is_substring)
		distance = MIN(distance, SUBSTRING_DISTANCE);
	if (distance > suggestion->distance)
		return;
	/* Names that contain the typed text tie, so their true distances decide. */
	if (distance == suggestion->distance &&
	    (!suggestion->best ||
	     edit_distance(typed, name) >= edit_distance(typed, suggestion->best)))
		return;
	suggestion->best = name;
	suggestion->distance = distance;
}
