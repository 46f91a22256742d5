// SPDX-License-Identifier: MIT
/* A marker is "LETTER|PID|NAME", and for some letters "|NUMBER" after that, as in atrace. */
#include "model/markers.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>

#define MAX_NUMBER_SIZE 40

/* A lower-case letter is the shared form of its capital. */
static const struct marker_form {
	char letter;
	bool has_number;
	bool has_track; /* before its name */
	enum marker_kind kind;
} forms[] = {
	{ 'B', false, false, MARKER_BEGIN },	  { 'E', false, false, MARKER_END },
	{ 'I', false, false, MARKER_INSTANT },	  { 'i', false, false, MARKER_INSTANT },
	{ 'C', true, false, MARKER_COUNTER },	  { 'c', true, false, MARKER_COUNTER },
	{ 'S', true, false, MARKER_ASYNC_BEGIN }, { 's', true, false, MARKER_ASYNC_BEGIN },
	{ 'F', true, false, MARKER_ASYNC_END },	  { 'f', true, false, MARKER_ASYNC_END },
	{ 'P', true, false, MARKER_FLOW },	  { 'L', true, false, MARKER_FLOW_LAST },
	{ 'N', false, true, MARKER_INSTANT },	  { 'G', true, true, MARKER_ASYNC_BEGIN },
	{ 'H', true, true, MARKER_ASYNC_END },
};

static bool parse_value(struct marker *marker, const char *number)
{
	char *end;

	errno = 0;
	marker->count = strtoll(number, &end, 10);
	marker->is_whole_number = !*end && !errno;
	if (marker->is_whole_number)
		return true;
	marker->real = strtod(number, &end);
	return !*end && isfinite(marker->real);
}

/* Parses a decimal or hexadecimal id. It may be negative, since atrace's cookies are signed. */
static bool parse_id(struct marker *marker, const char *number)
{
	const bool is_hex = number[0] == '0' && tolower((unsigned char)number[1]) == 'x';
	char *end;

	errno = 0;
	marker->id = strtoull(number, &end, is_hex ? 16 : 10);
	return !*end && !errno;
}

/* Moves the number from the end of the name to its own member. A name may have bars of its own. */
static bool take_number(struct marker *marker)
{
	struct text *name = &marker->name;
	const char *bar = memrchr(name->start, '|', name->size);
	char number[MAX_NUMBER_SIZE + 1];
	size_t size;

	if (!bar)
		return false;
	size = (size_t)(name->start + name->size - bar - 1);
	if (!size || size > MAX_NUMBER_SIZE)
		return false;
	copy_text(number, sizeof(number), bar + 1, size);
	name->size -= size + 1;
	if (marker->kind == MARKER_COUNTER)
		return parse_value(marker, number);
	return parse_id(marker, number);
}

bool marker_parse(struct marker *marker, struct text text, bool is_cut)
{
	struct text letter, pid;

	/* Drop line ends, and the NUL of a write with sizeof(), which strchr() matches too. */
	while (text.size && strchr("\r\n", text.start[text.size - 1]))
		text.size--;
	if (memchr(text.start, '\0', text.size))
		return false;
	letter = text_split(&text, '|');
	/* The pid is there for atrace's sake. The module tells us who really wrote it. */
	pid = text_split(&text, '|');
	for (size_t i = 0; i < pid.size; i++)
		if (!isdigit((unsigned char)pid.start[i]))
			return false;

	for (size_t i = 0; letter.size == 1 && i < ARRAY_SIZE(forms); i++) {
		if (forms[i].letter != letter.start[0])
			continue;
		*marker = (struct marker){
			.kind = forms[i].kind,
			.is_shared = islower((unsigned char)letter.start[0]),
			.name = text,
		};
		if (forms[i].has_number && (is_cut || !take_number(marker)))
			return false;
		if (!forms[i].has_track)
			return marker->name.size || marker->kind == MARKER_END;
		marker->track = text_split(&marker->name, '|');
		return marker->track.size &&
		       (marker->name.size || marker->kind == MARKER_ASYNC_END);
	}
	return false;
}

bool marker_from_free_text(struct marker *marker, struct text text)
{
	*marker = (struct marker){ .kind = MARKER_INSTANT,
				   .name = text_trim(text_split(&text, '\0')) };
	return marker->name.size;
}
