/* SPDX-License-Identifier: MIT */
/* Text from a trace can be any bytes. These keep it text, wherever it goes. */
#ifndef BASE_ESCAPE_H
#define BASE_ESCAPE_H

#include <stdio.h>

#include "base/text.h"

bool is_utf8(struct text text);

/* Returns new UTF-8 that only prints: any other byte is written as \xNN. */
char *printable(struct text text);
void put_printable(FILE *to, struct text text);

/* Of printable text: its columns on a terminal, and how many of its bytes fit so many. */
size_t display_width(const char *text);
size_t bytes_within(const char *text, size_t columns);

/* With its quotes. A byte that is not UTF-8 becomes U+FFFD. */
void put_json(FILE *to, struct text text);
void put_xml(FILE *to, const char *printable_text, size_t size);

#endif
