/* SPDX-License-Identifier: MIT */
/* Numbers and times as people and spreadsheets write them. */
#ifndef IMPORT_LOG_CELLS_H
#define IMPORT_LOG_CELLS_H

#include "base/base.h"

/* Exactly: digits times ten to the exponent. */
struct decimal {
	bool is_negative;
	uint64_t digits;
	int exponent;
};

enum reading { READING_GOOD, READING_BAD, READING_AMBIGUOUS };

/*
 * Leaves in *@rest what follows the number. In "1,234" the comma is a decimal mark if
 * @has_decimal_commas, and then "1.234" is the one that could mean two things.
 */
enum reading read_decimal(const char *text, bool has_decimal_commas, struct decimal *decimal,
			  const char **rest);
double decimal_real(struct decimal decimal);

/* Times @scale, which is a power of ten. Returns false if it does not fit. */
bool decimal_scaled(struct decimal decimal, uint64_t scale, int64_t *result);

/* ISO 8601, to nanoseconds from the epoch. Without a zone it is local time. */
enum reading read_date(const char *text, int64_t *ns, bool *has_zone);

#endif
