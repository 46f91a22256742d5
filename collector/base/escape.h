/* SPDX-License-Identifier: MIT */
/* A name in a trace can be any bytes. These make it safe for a terminal, for JSON and for XML. */
#ifndef BASE_ESCAPE_H
#define BASE_ESCAPE_H

#include <stdio.h>

#include "base/text.h"

/* Returns whether @text is valid UTF-8. */
bool is_utf8(struct text text);

/* Writes @text, with \xNN for each byte that is not part of a printable UTF-8 character. */
void put_printable(FILE *to, struct text text);

/* Returns what put_printable() would write. The caller frees it. */
char *printable(struct text text);

/* Returns how many columns of a terminal the printable @text takes. */
size_t display_width(const char *text);

/* Returns how many bytes of the printable @text, in whole characters, fit in @columns. */
size_t bytes_within(const char *text, size_t columns);

/* Writes a quoted JSON string, for base/json.c. A byte that is not UTF-8 becomes U+FFFD. */
void put_json(FILE *to, struct text text);

/* Writes @size bytes of printable text, with XML's special characters escaped. */
void put_xml(FILE *to, const char *printable_text, size_t size);

#endif
