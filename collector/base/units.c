// SPDX-License-Identifier: MIT
/* Parses and formats sizes, durations and counts. */
#include "base/units.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

/* A table of units ends with a row without spellings, whose scale is that of a bare number. */
struct unit {
	const char *spellings; /* separated by spaces */
	uint64_t scale;
};

static const struct unit size_units[] = {
	{ "b byte bytes", 1 },
	{ "k kb kib ki", UINT64_C(1) << 10 },
	{ "m mb mib mi", UINT64_C(1) << 20 },
	{ "g gb gib gi", UINT64_C(1) << 30 },
	{ "t tb tib ti", UINT64_C(1) << 40 },
	{ NULL, 1 },
};

static const struct unit time_units[] = {
	{ "ns", 1 },
	{ "us \xc2\xb5s \xce\xbcs", 1000 },
	{ "ms msec", NS_PER_MS },
	{ "s sec secs second seconds", NS_PER_S },
	{ "m min mins minute minutes", 60 * NS_PER_S },
	{ "h hr hour hours", 3600 * NS_PER_S },
	{ "d day days", 86400 * NS_PER_S },
	{ NULL, 0 }, /* A duration must have a unit. */
};

static const char *skip_spaces(const char *text)
{
	while (isspace((unsigned char)*text))
		text++;
	return text;
}

/* Returns the scale of the unit whose name is the @size bytes at @name, or 0 if it is unknown. */
static uint64_t scale_of(const struct unit *unit, const char *name, size_t size)
{
	for (; unit->spellings; unit++) {
		for (const char *at = unit->spellings; *at; at = skip_spaces(at)) {
			size_t length = strcspn(at, " ");

			if (length == size && !strncasecmp(at, name, size))
				return unit->scale;
			at += length;
		}
	}
	if (size)
		return 0;
	return unit->scale;
}

/* Returns @a * @b + @c, or UINT64_MAX if that does not fit. */
static uint64_t saturating_multiply_add(uint64_t a, uint64_t b, uint64_t c)
{
	uint64_t result;

	if (__builtin_mul_overflow(a, b, &result) || __builtin_add_overflow(result, c, &result))
		return UINT64_MAX;
	return result;
}

/* Parses one number and its unit, and moves *@text past them. Returns false if there is none. */
static bool parse_term(const char **text, const struct unit *units, uint64_t *value)
{
	const char *at = *text;
	double fraction = 0, place = 1;
	uint64_t whole = 0, scale;
	size_t digits = 0, size;

	for (; isdigit((unsigned char)*at); at++, digits++)
		whole = saturating_multiply_add(whole, 10, (uint64_t)(*at - '0'));
	if (*at == '.') {
		for (at++; isdigit((unsigned char)*at); at++, digits++) {
			place /= 10;
			fraction += (*at - '0') * place;
		}
	}
	at = skip_spaces(at);
	size = strcspn(at, "0123456789. \t\r\n");
	scale = scale_of(units, at, size);
	if (!digits || !scale)
		return false;

	*value = saturating_multiply_add(whole, scale, (uint64_t)(fraction * (double)scale + 0.5));
	*text = skip_spaces(at + size);
	return true;
}

bool parse_size(const char *text, uint64_t *bytes)
{
	text = skip_spaces(text);
	return parse_term(&text, size_units, bytes) && !*text;
}

bool parse_duration(const char *text, uint64_t *ns)
{
	uint64_t term;

	*ns = 0;
	text = skip_spaces(text);
	do {
		if (!parse_term(&text, time_units, &term))
			return false;
		*ns = saturating_multiply_add(*ns, 1, term);
	} while (*text);
	return true;
}

struct formatted format_size(uint64_t bytes)
{
	static const char *const names[] = { "bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB" };
	struct formatted result;
	unsigned int power = 0;
	uint64_t scale;

	while (power < ARRAY_SIZE(names) - 1 && bytes >> (10 * (power + 1)))
		power++;
	scale = UINT64_C(1) << (10 * power);
	snprintf(result.text, sizeof(result.text), "%.*f %s", bytes % scale ? 1 : 0,
		 (double)bytes / (double)scale, names[power]);
	return result;
}

struct formatted format_duration(uint64_t ns)
{
	struct formatted result;

	if (ns < NS_PER_S)
		snprintf(result.text, sizeof(result.text), "%.1f ms", (double)ns / NS_PER_MS);
	else
		snprintf(result.text, sizeof(result.text), "%.1f s", (double)ns / NS_PER_S);
	return result;
}

struct formatted format_count(uint64_t count)
{
	struct formatted result = { 0 };
	char digits[24], *to = result.text;
	int left = snprintf(digits, sizeof(digits), "%" PRIu64, count);

	for (const char *digit = digits; *digit; digit++) {
		*to++ = *digit;
		left--;
		if (left && left % 3 == 0)
			*to++ = ',';
	}
	return result;
}
