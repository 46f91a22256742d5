/* SPDX-License-Identifier: MIT */
/* A view of bytes that someone else owns. They need not end in a NUL. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include <string.h>

#include "base/base.h"

struct text {
	const char *start;
	size_t size;
};

/* Returns a view of @string, without its NUL. */
static inline struct text text_of(const char *string)
{
	return (struct text){ string, strlen(string) };
}

static inline bool text_equals(struct text a, struct text b)
{
	return a.size == b.size && (!a.size || !memcmp(a.start, b.start, a.size));
}

/* Returns whether @text equals @string. */
static inline bool text_is(struct text text, const char *string)
{
	return text_equals(text, text_of(string));
}

static inline bool text_starts_with(struct text text, const char *prefix)
{
	return text.size >= strlen(prefix) && !memcmp(text.start, prefix, strlen(prefix));
}

/* Returns the first @most bytes of @text, or all of it if it is shorter. */
static inline struct text text_first(struct text text, size_t most)
{
	return (struct text){ text.start, MIN(text.size, most) };
}

/* Removes the first @size bytes, which @text must have. */
static inline void text_skip(struct text *text, size_t size)
{
	text->start += size;
	text->size -= size;
}

static inline bool is_white_space(char byte)
{
	return byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n';
}

/* Returns @text without the white space at either end. */
static inline struct text text_trim(struct text text)
{
	while (text.size && is_white_space(text.start[0]))
		text_skip(&text, 1);
	while (text.size && is_white_space(text.start[text.size - 1]))
		text.size--;
	return text;
}

/* Returns what precedes the first @separator, or else all of @rest. Removes both from @rest. */
static inline struct text text_split(struct text *rest, char separator)
{
	const char *end = memchr(rest->start, separator, rest->size);
	struct text first = *rest;

	if (end) {
		first.size = (size_t)(end - first.start);
		text_skip(rest, 1);
	}
	text_skip(rest, first.size);
	return first;
}

/* Returns a hash that is never 0, so that it can be a map's key. It is not cryptographic. */
static inline uint64_t text_hash(struct text text, uint64_t seed)
{
	uint64_t hash = seed + text.size, word = 0;

	for (; text.size > sizeof(word); text_skip(&text, sizeof(word))) {
		memcpy(&word, text.start, sizeof(word));
		hash = (hash ^ hash >> 29 ^ word) * UINT64_C(0x9e3779b97f4a7c15);
	}
	word = 0;
	memcpy(&word, text.start, text.size);
	hash = (hash ^ hash >> 29 ^ word) * UINT64_C(0xbf58476d1ce4e5b9);
	return (hash ^ hash >> 32) | UINT64_C(1) << 63;
}

#endif
