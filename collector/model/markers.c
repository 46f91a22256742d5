// SPDX-License-Identifier: MIT
#include "model/markers.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>

#define MAX_NUMBER_SIZE 40

static const struct {
	char letter;
	bool has_number;
	enum marker_kind kind;
} forms[] = {
	{ 'B', false, MARKER_BEGIN },	   { 'E', false, MARKER_END },
	{ 'I', false, MARKER_INSTANT },	   { 'i', false, MARKER_INSTANT },
	{ 'C', true, MARKER_COUNTER },	   { 'c', true, MARKER_COUNTER },
	{ 'S', true, MARKER_ASYNC_BEGIN }, { 's', true, MARKER_ASYNC_BEGIN },
	{ 'F', true, MARKER_ASYNC_END },   { 'f', true, MARKER_ASYNC_END },
	{ 'P', true, MARKER_FLOW },	   { 'L', true, MARKER_FLOW_LAST },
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

/* atrace's cookies are signed, so a minus is taken too. */
static bool parse_id(struct marker *marker, const char *number)
{
	const bool is_hex = number[0] == '0' && tolower((unsigned char)number[1]) == 'x';
	char *end;

	errno = 0;
	marker->id = strtoull(number, &end, is_hex ? 16 : 10);
	return !*end && !errno;
}

/* It follows the last bar, so that a name may have bars of its own. */
static bool take_number(struct marker *marker)
{
	struct text *name = &marker->name;
	const char *bar = memrchr(name->start, '|', name->size);
	const size_t size = bar ? (size_t)(name->start + name->size - bar - 1) : 0;
	char number[MAX_NUMBER_SIZE + 1];

	if (!size || size > MAX_NUMBER_SIZE)
		return false;
	copy_text(number, sizeof(number), bar + 1, size);
	name->size -= size + 1;
	return (marker->kind == MARKER_COUNTER ? parse_value : parse_id)(marker, number);
}

bool marker_parse(struct marker *marker, struct text text, bool is_cut)
{
	struct text letter, pid;

	/* As echo, a Windows editor and sizeof() end it. */
	while (text.size && strchr("\r\n", text.start[text.size - 1]))
		text.size--;
	if (memchr(text.start, '\0', text.size))
		return false;
	letter = text_split(&text, '|');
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
		return marker->name.size || marker->kind == MARKER_END;
	}
	return false;
}
