// SPDX-License-Identifier: MIT
#include "base/escape.h"

#include <stdlib.h>

#define INVALID UINT32_MAX

/* Takes a character off the front; or one byte, if no character begins with it. */
static uint32_t next_character(struct text *rest)
{
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const uint8_t *bytes = (const uint8_t *)rest->start;
	const size_t size = bytes[0] < 0x80 ? 1 : bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
	bool is_valid = size <= rest->size && (size == 1 || (bytes[0] >= 0xc0 && bytes[0] < 0xf8));
	uint32_t code = size == 1 ? bytes[0] : bytes[0] & 0x7fu >> size;

	for (size_t i = 1; is_valid && i < size; i++) {
		is_valid = bytes[i] >> 6 == 2;
		code = code << 6 | (bytes[i] & 0x3f);
	}
	is_valid &= code >= least[size] && code < 0x110000 && (code < 0xd800 || code > 0xdfff);
	text_skip(rest, is_valid ? size : 1);
	return is_valid ? code : INVALID;
}

bool is_utf8(struct text text)
{
	while (text.size)
		if (next_character(&text) == INVALID)
			return false;
	return true;
}

/* Not controls, nor what breaks a line or turns it round, nor what XML forbids. */
static bool prints(uint32_t code)
{
	return code >= ' ' && (code < 0x7f || code > 0x9f) && (code < 0x2028 || code > 0x202e) &&
	       (code < 0x2066 || code > 0x2069) && code != 0xfffe && code != 0xffff &&
	       code != INVALID;
}

static size_t plain_prefix(struct text text)
{
	size_t size = 0;

	while (size < text.size && text.start[size] >= ' ' && text.start[size] <= '~' &&
	       text.start[size] != '"' && text.start[size] != '\\')
		size++;
	return size;
}

static void put_escaped(FILE *to, struct text text, bool is_json)
{
	while (text.size) {
		const size_t plain = plain_prefix(text);
		const char *start = text.start;
		uint32_t code = ' ';

		if (plain)
			text_skip(&text, plain);
		else
			code = next_character(&text);

		if (is_json && (code == '"' || code == '\\' || code == '\n'))
			fprintf(to, "\\%c", code == '\n' ? 'n' : (char)code);
		else if (prints(code))
			fwrite(start, 1, (size_t)(text.start - start), to);
		else if (is_json)
			fprintf(to, "\\u%04x", code == INVALID ? 0xfffd : code);
		else
			while (start < text.start)
				fprintf(to, "\\x%02x", (uint8_t)*start++);
	}
}

void put_printable(FILE *to, struct text text)
{
	put_escaped(to, text, false);
}

char *printable(struct text text)
{
	char *result;
	size_t size;
	FILE *to = open_memstream(&result, &size);

	if (!to)
		out_of_memory();
	put_printable(to, text);
	if (fclose(to))
		out_of_memory();
	return result;
}

void put_json(FILE *to, struct text text)
{
	putc('"', to);
	put_escaped(to, text, true);
	putc('"', to);
}

void put_xml(FILE *to, const char *printable_text, size_t size)
{
	for (const char *at = printable_text; at < printable_text + size; at++) {
		if (strchr("<>&\"'", *at))
			fprintf(to, "&#%d;", *at);
		else
			putc(*at, to);
	}
}

/* A board has no locale to ask. East Asian characters and emoji take two columns. */
static size_t width_of(uint32_t code)
{
	return 1 + ((code >= 0x2e80 && code < 0xd800) || (code >= 0xf900 && code < 0xfb00) ||
		    (code > 0xff00 && code <= 0xff60) || code >= 0x1f000);
}

size_t display_width(const char *text)
{
	size_t columns = 0;

	for (struct text rest = text_of(text); rest.size;)
		columns += width_of(next_character(&rest));
	return columns;
}

size_t bytes_within(const char *text, size_t columns)
{
	struct text rest = text_of(text);
	size_t size = 0;

	for (size_t used = 0; rest.size && (used += width_of(next_character(&rest))) <= columns;)
		size = (size_t)(rest.start - text);
	return size;
}
