// SPDX-License-Identifier: MIT
#include "base/units.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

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
	{ NULL, 0 },
};

static const char *skip_spaces(const char *text)
{
	while (isspace((unsigned char)*text))
		text++;
	return text;
}

/* Returns 0 for an unknown unit. The table's last row is for none at all. */
static uint64_t scale_of(const struct unit *unit, const char *word, size_t size)
{
	for (; unit->spellings; unit++) {
		for (const char *at = unit->spellings; *at; at = skip_spaces(at)) {
			size_t length = strcspn(at, " ");

			if (length == size && !strncasecmp(at, word, size))
				return unit->scale;
			at += length;
		}
	}
	return size ? 0 : unit->scale;
}

/* Reads one number and its unit, and moves *text past them. */
static bool parse_term(const char **text, const struct unit *units, uint64_t *value)
{
	const char *at = *text;
	double fraction = 0, place = 1;
	uint64_t whole = 0, scale;
	bool overflow = false;
	size_t digits = 0, size;

	for (; isdigit((unsigned char)*at); at++, digits++)
		overflow |= __builtin_mul_overflow(whole, 10, &whole) ||
			    __builtin_add_overflow(whole, *at - '0', &whole);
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

	overflow |= __builtin_mul_overflow(whole, scale, &whole) ||
		    __builtin_add_overflow(whole, (uint64_t)(fraction * (double)scale + 0.5),
					   value);
	if (overflow)
		*value = UINT64_MAX;
	*text = skip_spaces(at + size);
	return true;
}

bool parse_size(const char *text, uint64_t *bytes)
{
	text = skip_spaces(text);
	return parse_term(&text, size_units, bytes) && !*text;
}

/* Terms add up, as in 1m30s. */
bool parse_duration(const char *text, uint64_t *ns)
{
	uint64_t term;

	*ns = 0;
	text = skip_spaces(text);
	do {
		if (!parse_term(&text, time_units, &term))
			return false;
		if (__builtin_add_overflow(*ns, term, ns))
			*ns = UINT64_MAX;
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
	const bool is_short = ns < NS_PER_S;
	struct formatted result;

	snprintf(result.text, sizeof(result.text), "%.1f %s",
		 (double)ns / (double)(is_short ? NS_PER_MS : NS_PER_S), is_short ? "ms" : "s");
	return result;
}

struct formatted format_count(uint64_t count)
{
	struct formatted result = { 0 };
	char digits[24], *to = result.text;
	int left = snprintf(digits, sizeof(digits), "%" PRIu64, count);

	for (const char *digit = digits; *digit; digit++) {
		*to++ = *digit;
		if (--left && left % 3 == 0)
			*to++ = ',';
	}
	return result;
}
