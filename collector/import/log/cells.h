/* SPDX-License-Identifier: MIT */
/* Parses numbers and dates as people and spreadsheets write them. */
#ifndef IMPORT_LOG_CELLS_H
#define IMPORT_LOG_CELLS_H

#include "base/base.h"

/* The number digits * 10^exponent. A double would lose the nanoseconds of a time from the epoch. */
struct decimal {
	bool is_negative;
	uint64_t digits;
	int exponent;
};

enum parse_result { PARSE_OK, PARSE_INVALID, PARSE_AMBIGUOUS };

/*
 * Parses the number at the start of @text, and sets *@rest to what follows it and any spaces.
 * "1,234" is ambiguous, unless the log @has_decimal_commas; then "1.234" is. An ambiguous number
 * is still parsed, with the mark as its decimal mark.
 */
enum parse_result parse_decimal(const char *text, bool has_decimal_commas, struct decimal *decimal,
				const char **rest);

/* Returns the nearest double. */
double decimal_to_double(struct decimal decimal);

/* Multiplies by @scale, a power of ten, and drops the fraction. Returns false on overflow. */
bool decimal_to_int(struct decimal decimal, uint64_t scale, int64_t *result);

/* How a date that ends with its year begins. */
enum date_order { ORDER_UNKNOWN, ORDER_DAY_FIRST, ORDER_MONTH_FIRST };

struct date_style {
	enum date_order order;
	bool is_utc; /* otherwise a date without a zone is local time */
};

/*
 * Parses a date like ISO 8601's, or one that ends with its year, to nanoseconds from the epoch.
 * A date such as 13.02.2024 sets an unknown @style->order. Without an order, one such as 01/02/2024
 * is ambiguous, and is parsed with its day first.
 */
enum parse_result parse_date(const char *text, struct date_style *style, int64_t *ns,
			     bool *has_zone);

#endif
