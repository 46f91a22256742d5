/* SPDX-License-Identifier: MIT */
/*
 * Writes protobuf's wire format by hand, for the messages that are too frequent for protobuf-c.
 * Each function writes at @to, where the caller has made room, and returns the end of what it
 * wrote. A @field is a number from trace.numbers.h, which the build makes.
 */
#ifndef PERFETTO_WIRE_H
#define PERFETTO_WIRE_H

#include <endian.h>
#include <string.h>

#include "base/base.h"

#define WIRE_MAX_VARINT 10

enum wire_type { WIRE_VARINT, WIRE_FIXED64, WIRE_BYTES };

/* Writes a varint. A negative number must be passed sign-extended, as C's conversion does it. */
static inline uint8_t *wire_varint(uint8_t *to, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		*to++ = (uint8_t)(value | 0x80);
	*to = (uint8_t)value;
	return to + 1;
}

/* The values below this fit in a varint of two bytes. */
#define WIRE_PAIR_LIMIT 0x4000

/* Writes such a value as exactly two bytes. A reader takes a varint that is longer than it need be. */
static ALWAYS_INLINE uint8_t *wire_pair(uint8_t *to, uint32_t value)
{
	/* Adding bits 7 to 13 to themselves moves them up into the second byte. */
	const uint16_t both = htole16((uint16_t)((value + (value & 0x3f80)) | 0x80));

	return mempcpy(to, &both, sizeof(both));
}

/* Writes a varint of at least two bytes, which is faster for a number that most often takes two. */
static ALWAYS_INLINE uint8_t *wire_wide_varint(uint8_t *to, uint64_t value)
{
	if (unlikely(value >= WIRE_PAIR_LIMIT))
		return wire_varint(to, value);
	return wire_pair(to, (uint32_t)value);
}

/* Spreads the 28 bits of @value, 7 to a byte: it shifts the upper 14 by 2, then each upper 7 by 1. */
static inline uint32_t wire_spread(uint32_t value)
{
	value += (value & 0x0fffc000) * 3;
	return value + (value & 0x3f803f80);
}

/* Writes the 28 bits of @value as the first four bytes of a longer varint. */
static ALWAYS_INLINE uint8_t *wire_low_bytes(uint8_t *to, uint32_t value)
{
	const uint32_t word = htole32(wire_spread(value) | 0x80808080);

	return mempcpy(to, &word, sizeof(word));
}

/* Writes a varint of up to four bytes, without a loop. It may use all four. */
static ALWAYS_INLINE uint8_t *wire_word_varint(uint8_t *to, uint32_t value)
{
	uint32_t word = wire_spread(value);
	/* The index of the highest set bit is 31 - clz, and an XOR computes that for free. */
	const unsigned int last = (unsigned int)(__builtin_clz(word | 1) ^ 31) / 8;

	word = htole32(word | 0x80808080);
	memcpy(to, &word, sizeof(word));
	to[last] &= 0x7f;
	return to + last + 1;
}

/* Writes the same bytes four at a time, for a long number. It may use WIRE_MAX_VARINT of room. */
static ALWAYS_INLINE uint8_t *wire_long_varint(uint8_t *to, uint64_t value)
{
	if (value >> 28) {
		if (unlikely(value >> 56))
			return wire_varint(to, value);
		to = wire_low_bytes(to, value & 0x0fffffff);
		value >>= 28;
	}
	return wire_word_varint(to, (uint32_t)value);
}

/* The values below this fit in a varint of four bytes. */
#define WIRE_WORD_LIMIT (1u << 28)

/*
 * Writes a varint of at least four bytes, which saves finding the length of most long numbers. It
 * may use WIRE_MAX_VARINT of room.
 */
static ALWAYS_INLINE uint8_t *wire_padded_varint(uint8_t *to, uint64_t value)
{
	uint32_t word;

	if (unlikely(value >= WIRE_WORD_LIMIT))
		return wire_varint(wire_low_bytes(to, value & 0x0fffffff), value >> 28);
	word = htole32(wire_spread((uint32_t)value) | 0x00808080);
	return mempcpy(to, &word, sizeof(word));
}

/* Writes the tag that comes before a value. */
static inline uint8_t *wire_tag(uint8_t *to, uint32_t field, enum wire_type type)
{
	return wire_varint(to, field << 3 | type);
}

/* Writes an integer or boolean field. */
static inline uint8_t *wire_number(uint8_t *to, uint32_t field, uint64_t value)
{
	return wire_varint(wire_tag(to, field, WIRE_VARINT), value);
}

/* Does the same for a value that most often takes two bytes, such as a tid. */
static ALWAYS_INLINE uint8_t *wire_wide(uint8_t *to, uint32_t field, uint64_t value)
{
	return wire_wide_varint(wire_tag(to, field, WIRE_VARINT), value);
}

/* Does the same for a value that most often takes four bytes or more, such as a sector. */
static ALWAYS_INLINE uint8_t *wire_long(uint8_t *to, uint32_t field, uint64_t value)
{
	return wire_padded_varint(wire_tag(to, field, WIRE_VARINT), value);
}

/* Does the same for a value that is known to be below 128. */
static inline uint8_t *wire_small(uint8_t *to, uint32_t field, uint32_t value)
{
	to = wire_tag(to, field, WIRE_VARINT);
	*to = (uint8_t)value;
	return to + 1;
}

/*
 * Fields that are encoded once and copied many times, in @room bytes. A copy of constant size needs
 * no call, so wire_snippet() copies all of that room, and what follows overwrites the excess.
 */
#define WIRE_SNIPPET(room)               \
	struct {                         \
		uint8_t bytes[(room)-1]; \
		uint8_t size;            \
	}
#define wire_snippet(to, snippet) \
	((uint8_t *)memcpy(to, snippet, sizeof(*(snippet))) + (snippet)->size)
/* Completes a snippet whose fields have been written up to @end. */
#define wire_snippet_end(snippet, end) ((snippet)->size = (uint8_t)((end) - (snippet)->bytes))

/* Writes a fixed64 field. */
static inline uint8_t *wire_fixed(uint8_t *to, uint32_t field, uint64_t value)
{
	to = wire_tag(to, field, WIRE_FIXED64);
	for (size_t i = 0; i < sizeof(value); i++, value >>= 8)
		*to++ = (uint8_t)value;
	return to;
}

/* Writes a double field. */
static inline uint8_t *wire_double(uint8_t *to, uint32_t field, double value)
{
	uint64_t bits;

	memcpy(&bits, &value, sizeof(bits));
	return wire_fixed(to, field, bits);
}

/* Writes a bytes or string field. */
static inline uint8_t *wire_bytes(uint8_t *to, uint32_t field, const void *bytes, size_t size)
{
	to = wire_varint(wire_tag(to, field, WIRE_BYTES), size);
	memcpy(to, bytes, size);
	return to + size;
}

/*
 * Writes the first @size bytes of an array of @room, which is below 128. It copies the whole array,
 * since a copy of constant size needs no call, so @to must have room for all of it.
 */
static ALWAYS_INLINE uint8_t *wire_short_text(uint8_t *to, uint32_t field, const char *text,
					      size_t size, size_t room)
{
	to = wire_tag(to, field, WIRE_BYTES);
	*to++ = (uint8_t)size;
	memcpy(to, text, room);
	return to + size;
}

/* Writes a string field, without its NUL. */
static inline uint8_t *wire_string(uint8_t *to, uint32_t field, const char *text)
{
	return wire_bytes(to, field, text, strlen(text));
}

/* What wire_open() writes for a field whose number is below 16. */
#define WIRE_OPEN_SIZE 2

/* Begins a nested message, and leaves one byte for its size. Returns where its fields begin. */
static inline uint8_t *wire_open(uint8_t *to, uint32_t field)
{
	to = wire_tag(to, field, WIRE_BYTES);
	/* Without a hole, the compiler can merge this with the constant bytes on both sides. */
	*to = 0;
	return to + 1;
}

/* The slow paths of wire_close() and wire_close_both(). */
uint8_t *wire_close_long(uint8_t *start, uint8_t *to) COLD;
uint8_t *wire_close_both_long(uint8_t *outer, uint8_t *start, uint8_t *to) COLD;

/* Closes the message that began at @start. One of 128 bytes or more is moved up for its size. */
static inline uint8_t *wire_close(uint8_t *start, uint8_t *to)
{
	if (unlikely(to - start >= 0x80))
		return wire_close_long(start, to);
	start[-1] = (uint8_t)(to - start);
	return to;
}

/* Closes a message or a string that is known to be below 128 bytes. */
static inline uint8_t *wire_close_short(uint8_t *start, uint8_t *to)
{
	start[-1] = (uint8_t)(to - start);
	return to;
}

/* Closes the message that began at @start, and the one round it that began at @outer. */
static inline uint8_t *wire_close_both(uint8_t *outer, uint8_t *start, uint8_t *to)
{
	const ptrdiff_t size = to - outer;

	if (unlikely(size >= 0x80))
		return wire_close_both_long(outer, start, to);
	outer[-1] = (uint8_t)size;
	start[-1] = (uint8_t)(to - start);
	return to;
}

#endif
