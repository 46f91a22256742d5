/* SPDX-License-Identifier: MIT */
/* Text that is lent, and need not end in a NUL. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include <string.h>

#include "base/base.h"

struct text {
	const char *start;
	size_t size;
};

static inline struct text text_of(const char *string)
{
	return (struct text){ string, strlen(string) };
}

static inline bool text_equals(struct text a, struct text b)
{
	return a.size == b.size && (!a.size || !memcmp(a.start, b.start, a.size));
}

static inline bool text_is(struct text text, const char *string)
{
	return text_equals(text, text_of(string));
}

static inline bool text_starts_with(struct text text, const char *prefix)
{
	return text.size >= strlen(prefix) && !memcmp(text.start, prefix, strlen(prefix));
}

static inline struct text text_first(struct text text, size_t most)
{
	return (struct text){ text.start, MIN(text.size, most) };
}

static inline void text_skip(struct text *text, size_t size)
{
	text->start += size;
	text->size -= size;
}

static inline struct text text_trim(struct text text)
{
	while (text.size && text.start[0] && strchr(" \t\r\n", text.start[0]))
		text_skip(&text, 1);
	while (text.size && text.start[text.size - 1] &&
	       strchr(" \t\r\n", text.start[text.size - 1]))
		text.size--;
	return text;
}

/* Takes what comes before the first @separator off the front; or all, if there is none. */
static inline struct text text_split(struct text *rest, char separator)
{
	const char *end = memchr(rest->start, separator, rest->size);
	const struct text first = { rest->start, end ? (size_t)(end - rest->start) : rest->size };

	text_skip(rest, first.size + !!end);
	return first;
}

/* Never 0, so that it can be a map's key. It is no defence against a chosen collision. */
static inline uint64_t text_hash(struct text text, uint64_t seed)
{
	uint64_t hash = seed + text.size, word = 0;

	for (; text.size > sizeof(word); text.start += sizeof(word), text.size -= sizeof(word)) {
		memcpy(&word, text.start, sizeof(word));
		hash = (hash ^ hash >> 29 ^ word) * UINT64_C(0x9e3779b97f4a7c15);
	}
	word = 0;
	memcpy(&word, text.start, text.size);
	hash = (hash ^ hash >> 29 ^ word) * UINT64_C(0xbf58476d1ce4e5b9);
	return (hash ^ hash >> 32) | UINT64_C(1) << 63;
}

#endif
