// SPDX-License-Identifier: MIT
/* Decodes UTF-8, and escapes whatever is unsafe to show. */
#include "base/escape.h"

#include <stdlib.h>

/* What next_character() returns for a byte that begins no character. */
#define INVALID UINT32_MAX
#define REPLACEMENT_CHARACTER 0xfffd
#define MAX_CODE_POINT 0x10ffff

static bool in_range(uint32_t code, uint32_t first, uint32_t last)
{
	return code >= first && code <= last;
}

/* Returns the size of the multi-byte sequence that @first_byte begins, or 0 if it begins none. */
static size_t sequence_size(uint8_t first_byte)
{
	if (in_range(first_byte, 0xc0, 0xdf))
		return 2;
	if (in_range(first_byte, 0xe0, 0xef))
		return 3;
	if (in_range(first_byte, 0xf0, 0xf7))
		return 4;
	return 0;
}

/* Returns the code point of a sequence of 2 to 4 bytes, or INVALID. */
static uint32_t decode_sequence(const uint8_t *bytes, size_t size)
{
	/* By size. A smaller code point has a shorter encoding, and must use it. */
	static const uint32_t min_code[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	uint32_t code = bytes[0] & (0x7fu >> size);

	for (size_t i = 1; i < size; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return INVALID;
		code = code << 6 | (bytes[i] & 0x3f);
	}
	if (!in_range(code, min_code[size], MAX_CODE_POINT))
		return INVALID;
	if (in_range(code, 0xd800, 0xdfff)) /* UTF-16's surrogates */
		return INVALID;
	return code;
}

/* Removes the first character of @rest and returns it; or removes a byte and returns INVALID. */
static uint32_t next_character(struct text *rest)
{
	const uint8_t *bytes = (const uint8_t *)rest->start;
	uint32_t code = INVALID;
	size_t size;

	if (bytes[0] < 0x80) {
		text_skip(rest, 1);
		return bytes[0];
	}
	size = sequence_size(bytes[0]);
	if (size && size <= rest->size)
		code = decode_sequence(bytes, size);
	if (code == INVALID)
		size = 1;
	text_skip(rest, size);
	return code;
}

bool is_utf8(struct text text)
{
	while (text.size)
		if (next_character(&text) == INVALID)
			return false;
	return true;
}

static bool is_printable(uint32_t code)
{
	/* Control characters. */
	if (code < ' ' || in_range(code, 0x7f, 0x9f))
		return false;
	/* Line separators, and the marks that change the direction of text. */
	if (in_range(code, 0x2028, 0x202e) || in_range(code, 0x2066, 0x2069))
		return false;
	/* XML forbids the first two. */
	return code != 0xfffe && code != 0xffff && code != INVALID;
}

/* Writes and removes the leading ASCII that no format escapes, which is usually all of @rest. */
static void put_plain_prefix(FILE *to, struct text *rest)
{
	size_t size;

	for (size = 0; size < rest->size; size++) {
		const char byte = rest->start[size];

		if (byte < ' ' || byte > '~' || byte == '"' || byte == '\\')
			break;
		putc_unlocked(byte, to);
	}
	text_skip(rest, size);
}

void put_printable(FILE *to, struct text text)
{
	for (put_plain_prefix(to, &text); text.size; put_plain_prefix(to, &text)) {
		const char *start = text.start;
		const uint32_t code = next_character(&text);

		if (is_printable(code)) {
			fwrite(start, 1, (size_t)(text.start - start), to);
			continue;
		}
		for (; start < text.start; start++)
			fprintf(to, "\\x%02x", (uint8_t)*start);
	}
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
	putc_unlocked('"', to);
	for (put_plain_prefix(to, &text); text.size; put_plain_prefix(to, &text)) {
		const char *start = text.start;
		const uint32_t code = next_character(&text);

		if (code == '"' || code == '\\')
			fprintf(to, "\\%c", (char)code);
		else if (code == '\n')
			fputs("\\n", to);
		else if (code == INVALID)
			fprintf(to, "\\u%04x", REPLACEMENT_CHARACTER);
		else if (!is_printable(code))
			fprintf(to, "\\u%04x", code);
		else
			fwrite(start, 1, (size_t)(text.start - start), to);
	}
	putc_unlocked('"', to);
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

/* East Asian characters and emoji take two columns. wcwidth() needs a locale, which boards lack. */
static size_t width_of(uint32_t code)
{
	if (in_range(code, 0x2e80, 0xd7ff) || in_range(code, 0xf900, 0xfaff) ||
	    in_range(code, 0xff01, 0xff60) || code >= 0x1f000)
		return 2;
	return 1;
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
	size_t size = 0, used = 0;

	while (rest.size) {
		used += width_of(next_character(&rest));
		if (used > columns)
			break;
		size = (size_t)(rest.start - text);
	}
	return size;
}
