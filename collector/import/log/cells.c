// SPDX-License-Identifier: MIT
#include "import/log/cells.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#define MAX_EXPONENT 400

/* Returns the length of what groups thousands here, if three digits and no more follow it. */
static size_t group_mark(const char *at, char mark)
{
	static const char *const spaces[] = { " ", "'", "_", "\u00a0", "\u202f", "\u2019" };
	size_t size = *at == mark;

	for (size_t i = 0; i < ARRAY_SIZE(spaces) && !size; i++)
		size = strncmp(at, spaces[i], strlen(spaces[i])) ? 0 : strlen(spaces[i]);
	return size && strspn(at + size, "0123456789") == 3 ? size : 0;
}

/* The last of a point and a comma is the decimal mark, unless it comes again and again. */
static char decimal_mark(const char *text, bool has_decimal_commas, bool *is_ambiguous)
{
	const char *point = strrchr(text, '.'), *comma = strrchr(text, ',');
	const char *last = !point || (comma && comma > point) ? comma : point;

	*is_ambiguous = false;
	if (!last)
		return '.';
	if (point && comma)
		return *last;
	if (strchr(text, *last) != last)
		return *last == '.' ? ',' : '.';
	*is_ambiguous = (*last == ',') != has_decimal_commas && group_mark(last, *last) &&
			last - text <= 3 && text[0] != '0' && last != text;
	return *last;
}

enum reading read_decimal(const char *text, bool has_decimal_commas, struct decimal *decimal,
			  const char **rest)
{
	bool is_ambiguous, is_fraction = false, has_digits = false;
	char mark;

	*decimal = (struct decimal){ .is_negative = *text == '-' || !strncmp(text, "\u2212", 3) };
	text += *text == '-' || *text == '+' ? 1 : decimal->is_negative ? 3 : 0;
	mark = decimal_mark(text, has_decimal_commas, &is_ambiguous);
	for (;; text++) {
		if (has_digits && !is_fraction)
			text += group_mark(text, mark == '.' ? ',' : '.');
		if (*text == mark && !is_fraction) {
			is_fraction = true;
		} else if (!isdigit((unsigned char)*text)) {
			break;
		} else {
			const bool fits = decimal->digits <= (UINT64_MAX - 9) / 10;

			decimal->digits = fits ? decimal->digits * 10 + (uint64_t)(*text - '0') :
						 decimal->digits;
			decimal->exponent += !fits - is_fraction;
			has_digits = true;
		}
	}
	if (tolower((unsigned char)*text) == 'e' &&
	    isdigit((unsigned char)text[1 + (text[1] == '-' || text[1] == '+')])) {
		const long exponent = strtol(text + 1, (char **)&text, 10);

		decimal->exponent += (int)MAX(MIN(exponent, MAX_EXPONENT), -MAX_EXPONENT);
	}
	*rest = text + strspn(text, " ");
	return !has_digits ? READING_BAD : is_ambiguous ? READING_AMBIGUOUS : READING_GOOD;
}

double decimal_real(struct decimal decimal)
{
	char text[48];

	snprintf(text, sizeof(text), "%s%llue%d", decimal.is_negative ? "-" : "",
		 (unsigned long long)decimal.digits, decimal.exponent);
	return strtod(text, NULL);
}

bool decimal_scaled(struct decimal decimal, uint64_t scale, int64_t *result)
{
	for (; scale > 1; scale /= 10)
		decimal.exponent++;
	for (; decimal.exponent < 0 && decimal.digits; decimal.exponent++)
		decimal.digits /= 10;
	for (; decimal.exponent > 0 && decimal.digits && decimal.digits <= INT64_MAX / 10;
	     decimal.exponent--)
		decimal.digits *= 10;
	if (decimal.digits > INT64_MAX || (decimal.digits && decimal.exponent > 0))
		return false;
	*result = decimal.is_negative ? -(int64_t)decimal.digits : (int64_t)decimal.digits;
	return true;
}

/* Takes up to so many digits, and then any one of the marks. Returns -1 if there is no digit. */
static int take_part(const char **text, int most, const char *marks)
{
	int number = isdigit((unsigned char)**text) ? 0 : -1;

	for (; most && isdigit((unsigned char)**text); most--)
		number = number * 10 + *(*text)++ - '0';
	*text += number >= 0 && **text && strchr(marks, **text);
	return number;
}

static int64_t take_fraction(const char **text)
{
	int64_t ns = 0, scale = NS_PER_S;

	if (**text != '.' && **text != ',')
		return 0;
	while (isdigit((unsigned char)*++*text))
		ns += (**text - '0') * (scale /= 10);
	return ns;
}

/* Returns false if anything else follows. */
static bool take_zone(const char *text, bool *has_zone, int *offset)
{
	int sign, hours, minutes;

	*has_zone = *text;
	*offset = 0;
	if (!strncasecmp(text, "UTC", 3) || !strncasecmp(text, "GMT", 3))
		text += 3;
	if (!*text || !strcasecmp(text, "Z"))
		return true;
	sign = *text == '-' ? -1 : *text == '+';
	text++;
	hours = take_part(&text, 2, ":");
	minutes = *text ? take_part(&text, 2, "") : 0;
	*offset = sign * (hours * 60 + minutes) * 60;
	return sign && hours >= 0 && hours < 24 && minutes >= 0 && minutes < 60 && !*text;
}

enum reading read_date(const char *text, int64_t *ns, bool *has_zone)
{
	struct tm parts = { .tm_isdst = -1 }, checked;
	int64_t fraction, seconds;
	int offset;

	/* 01/02/2024 */
	if (strspn(text, "0123456789") < 4)
		return strpbrk(text, "/.-") && isdigit((unsigned char)*text) && strlen(text) >= 8 &&
				       text[strspn(text, "0123456789")] != ':' ?
			       READING_AMBIGUOUS :
			       READING_BAD;
	parts.tm_year = take_part(&text, 4, "-/.") - 1900;
	parts.tm_mon = take_part(&text, 2, "-/.") - 1;
	parts.tm_mday = take_part(&text, 2, "Tt _");
	if (*text) {
		parts.tm_hour = take_part(&text, 2, ":");
		parts.tm_min = take_part(&text, 2, ":");
		parts.tm_sec = isdigit((unsigned char)*text) ? take_part(&text, 2, "") : 0;
	}
	fraction = take_fraction(&text);
	text += strspn(text, " ");
	if ((!strncasecmp(text, "AM", 2) || !strncasecmp(text, "PM", 2)) && parts.tm_hour <= 12) {
		parts.tm_hour = parts.tm_hour % 12 +
				(tolower((unsigned char)*text) == 'p' ? 12 : 0);
		text += 2 + strspn(text + 2, " ");
	}
	checked = parts;
	if (!take_zone(text, has_zone, &offset) || parts.tm_year < 70 || parts.tm_year > 200 ||
	    parts.tm_sec > 60)
		return READING_BAD;
	/* The library would make the 1st of March of the 30th of February. */
	checked.tm_sec = 0;
	seconds = (int64_t)timegm(&checked) + parts.tm_sec;
	if (checked.tm_mon != parts.tm_mon || checked.tm_mday != parts.tm_mday ||
	    checked.tm_hour != parts.tm_hour || checked.tm_min != parts.tm_min)
		return READING_BAD;
	*ns = ((*has_zone ? seconds : (int64_t)mktime(&parts)) - offset) * (int64_t)NS_PER_S +
	      fraction;
	return READING_GOOD;
}
