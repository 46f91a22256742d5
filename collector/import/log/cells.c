// SPDX-License-Identifier: MIT
/* strtod() and strptime() know one locale and one format, and a log may be in any. */
#include "import/log/cells.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#define DIGITS "0123456789"
#define MINUS_SIGN "\u2212"
#define MAX_EXPONENT 400 /* beyond the range of a double */

static bool is_digit(char c)
{
	return isdigit((unsigned char)c);
}

/*
 * Returns the size of the thousands separator at @at, or 0 if there is none. It is @mark or a kind
 * of space or apostrophe, and exactly three digits follow it.
 */
static size_t thousands_separator(const char *at, char mark)
{
	static const char *const others[] = { " ", "'", "_", "\u00a0", "\u202f", "\u2019" };
	size_t size = 0;

	if (*at == mark)
		size = 1;
	for (size_t i = 0; i < ARRAY_SIZE(others) && !size; i++)
		if (!strncmp(at, others[i], strlen(others[i])))
			size = strlen(others[i]);
	if (!size || strspn(at + size, DIGITS) != 3)
		return 0;
	return size;
}

/* Of a point and a comma, returns the one that @mark is not. */
static char other_mark(char mark)
{
	return mark == '.' ? ',' : '.';
}

/* Returns whether the @mark in the number @text could separate thousands, as in "12,345". */
static bool may_separate_thousands(const char *text, const char *mark)
{
	return mark > text && mark - text <= 3 && text[0] != '0' &&
	       thousands_separator(mark, *mark);
}

/* Returns the decimal mark of the number @text: a point or a comma. */
static char decimal_mark(const char *text, bool has_decimal_commas, bool *is_ambiguous)
{
	const char *point = strrchr(text, '.'), *comma = strrchr(text, ',');
	const char *mark = point;

	*is_ambiguous = false;
	if (!point && !comma)
		return '.';
	if (point && comma)
		return *MAX(point, comma);
	if (comma)
		mark = comma;
	/* A mark that comes more than once separates thousands. */
	if (strchr(text, *mark) != mark)
		return other_mark(*mark);
	if ((*mark == ',') != has_decimal_commas)
		*is_ambiguous = may_separate_thousands(text, mark);
	return *mark;
}

/* Takes a sign, if there is one. Returns whether it is a minus. */
static bool take_sign(const char **text)
{
	const char first = **text;

	if (!strncmp(*text, MINUS_SIGN, strlen(MINUS_SIGN))) {
		*text += strlen(MINUS_SIGN);
		return true;
	}
	if (first == '-' || first == '+')
		(*text)++;
	return first == '-';
}

/* Appends a digit. One that does not fit is dropped, but the number keeps its magnitude. */
static void add_digit(struct decimal *decimal, char digit, bool is_in_fraction)
{
	if (decimal->digits <= (UINT64_MAX - 9) / 10)
		decimal->digits = decimal->digits * 10 + (uint64_t)(digit - '0');
	else
		decimal->exponent++;
	if (is_in_fraction)
		decimal->exponent--;
}

/* Takes an exponent such as "E+09". Returns it, or 0 if there is none. */
static int take_exponent(const char **text)
{
	const char *digits = *text + 1;
	long exponent;

	if (tolower((unsigned char)**text) != 'e')
		return 0;
	if (*digits == '-' || *digits == '+')
		digits++;
	if (!is_digit(*digits))
		return 0;
	exponent = strtol(*text + 1, (char **)text, 10);
	return (int)MAX(MIN(exponent, MAX_EXPONENT), -MAX_EXPONENT);
}

enum parse_result parse_decimal(const char *text, bool has_decimal_commas, struct decimal *decimal,
				const char **rest)
{
	bool is_ambiguous, is_in_fraction = false, has_digits = false;
	char mark;

	*decimal = (struct decimal){ 0 };
	decimal->is_negative = take_sign(&text);
	mark = decimal_mark(text, has_decimal_commas, &is_ambiguous);
	for (;; text++) {
		if (has_digits && !is_in_fraction)
			text += thousands_separator(text, other_mark(mark));
		if (*text == mark && !is_in_fraction) {
			is_in_fraction = true;
		} else if (is_digit(*text)) {
			add_digit(decimal, *text, is_in_fraction);
			has_digits = true;
		} else {
			break;
		}
	}
	decimal->exponent += take_exponent(&text);
	*rest = text + strspn(text, " ");

	if (!has_digits)
		return PARSE_INVALID;
	if (is_ambiguous)
		return PARSE_AMBIGUOUS;
	return PARSE_OK;
}

double decimal_to_double(struct decimal decimal)
{
	char text[48];
	double magnitude;

	/* strtod() rounds correctly, which multiplying by a power of ten would not. */
	snprintf(text, sizeof(text), "%llue%d", (unsigned long long)decimal.digits,
		 decimal.exponent);
	magnitude = strtod(text, NULL);
	return decimal.is_negative ? -magnitude : magnitude;
}

bool decimal_to_int(struct decimal decimal, uint64_t scale, int64_t *result)
{
	for (; scale > 1; scale /= 10)
		decimal.exponent++;
	for (; decimal.digits && decimal.exponent < 0; decimal.exponent++)
		decimal.digits /= 10;
	for (; decimal.digits && decimal.exponent > 0; decimal.exponent--) {
		if (decimal.digits > INT64_MAX / 10)
			return false;
		decimal.digits *= 10;
	}
	if (decimal.digits > INT64_MAX)
		return false;
	*result = (int64_t)decimal.digits;
	if (decimal.is_negative)
		*result = -*result;
	return true;
}

/* Takes up to @max_digits, and then one of the @separators. Returns the number, or -1 if none. */
static int take_field(const char **text, int max_digits, const char *separators)
{
	const char *at = *text;
	int number = 0;

	if (!is_digit(*at))
		return -1;
	for (; max_digits && is_digit(*at); max_digits--, at++)
		number = number * 10 + (*at - '0');
	if (*at && strchr(separators, *at))
		at++;
	*text = at;
	return number;
}

/* Takes a fraction of a second, if there is one, and returns it in nanoseconds. */
static int64_t take_fraction(const char **text)
{
	int64_t ns = 0, scale = NS_PER_S;
	const char *at = *text;

	if (*at != '.' && *at != ',')
		return 0;
	for (at++; is_digit(*at); at++) {
		scale /= 10;
		ns += (*at - '0') * scale;
	}
	*text = at;
	return ns;
}

/* Takes "AM" or "PM", if it is there, and converts *@hour to the 24-hour clock. */
static void take_am_pm(const char **text, int *hour)
{
	const bool is_am = !strncasecmp(*text, "AM", 2), is_pm = !strncasecmp(*text, "PM", 2);

	if ((!is_am && !is_pm) || *hour > 12)
		return;
	*hour %= 12;
	if (is_pm)
		*hour += 12;
	*text += 2;
	*text += strspn(*text, " ");
}

/* Parses all of @text as a zone such as "Z", "UTC" or "+01:00". *@offset is in seconds east. */
static bool parse_zone(const char *text, int *offset)
{
	int hours, minutes = 0;
	char sign;

	*offset = 0;
	if (!strncasecmp(text, "UTC", 3) || !strncasecmp(text, "GMT", 3))
		text += 3;
	if (!*text || !strcasecmp(text, "Z"))
		return true;

	sign = *text++;
	if (sign != '-' && sign != '+')
		return false;
	hours = take_field(&text, 2, ":");
	if (*text)
		minutes = take_field(&text, 2, "");
	if (hours < 0 || hours >= 24 || minutes < 0 || minutes >= 60 || *text)
		return false;
	*offset = (hours * 60 + minutes) * 60;
	if (sign == '-')
		*offset = -*offset;
	return true;
}

/* Takes a date that ends with its year. Returns whether its day and month could be swapped. */
static bool take_year_last(const char **text, enum date_order *order, struct tm *tm)
{
	const int first = take_field(text, 2, "-/."), second = take_field(text, 2, "-/.");

	tm->tm_year = take_field(text, 4, "Tt _,") - 1900;
	*text += strspn(*text, " ");
	if (!*order && first > 12)
		*order = ORDER_DAY_FIRST;
	else if (!*order && second > 12)
		*order = ORDER_MONTH_FIRST;

	tm->tm_mday = first;
	tm->tm_mon = second - 1;
	if (*order == ORDER_MONTH_FIRST) {
		tm->tm_mday = second;
		tm->tm_mon = first - 1;
	}
	return !*order && first != second;
}

/*
 * Converts @tm, taken as UTC, to seconds from the epoch. Returns false for a date such as the 30th
 * of February, which timegm() would move into March.
 */
static bool to_utc_seconds(const struct tm *tm, int64_t *seconds)
{
	struct tm normalized = *tm;

	if (tm->tm_year < 70 || tm->tm_year > 200 || tm->tm_sec > 60)
		return false;
	normalized.tm_sec = 0; /* so that a leap second does not change the minute */
	*seconds = (int64_t)timegm(&normalized) + tm->tm_sec;
	return normalized.tm_mon == tm->tm_mon && normalized.tm_mday == tm->tm_mday &&
	       normalized.tm_hour == tm->tm_hour && normalized.tm_min == tm->tm_min;
}

enum parse_result parse_date(const char *text, struct date_style *style, int64_t *ns,
			     bool *has_zone)
{
	struct tm tm = { .tm_isdst = -1 };
	int64_t fraction, seconds;
	bool is_ambiguous = false;
	int offset;

	if (strspn(text, DIGITS) < 4) {
		is_ambiguous = take_year_last(&text, &style->order, &tm);
	} else {
		tm.tm_year = take_field(&text, 4, "-/.") - 1900;
		tm.tm_mon = take_field(&text, 2, "-/.") - 1;
		tm.tm_mday = take_field(&text, 2, "Tt _");
	}
	if (*text) {
		tm.tm_hour = take_field(&text, 2, ":");
		tm.tm_min = take_field(&text, 2, ":");
		if (is_digit(*text))
			tm.tm_sec = take_field(&text, 2, "");
	}
	fraction = take_fraction(&text);
	text += strspn(text, " ");
	take_am_pm(&text, &tm.tm_hour);

	*has_zone = *text || style->is_utc;
	if (!parse_zone(text, &offset) || !to_utc_seconds(&tm, &seconds))
		return PARSE_INVALID;
	if (!*has_zone)
		seconds = (int64_t)mktime(&tm);
	*ns = (seconds - offset) * (int64_t)NS_PER_S + fraction;
	if (is_ambiguous)
		return PARSE_AMBIGUOUS;
	return PARSE_OK;
}
