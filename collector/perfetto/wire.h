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

/* Writes the same bytes, but faster for a number that most often takes two. */
static ALWAYS_INLINE uint8_t *wire_wide_varint(uint8_t *to, uint64_t value)
{
	uint16_t both;

	/* The subtraction wraps, so one test finds the values of one byte and of three or more. */
	if (unlikely(value - 0x80 >= 0x4000 - 0x80))
		return wire_varint(to, value);
	/* Adding bits 7 to 13 to themselves moves them up into the second byte. */
	both = htole16((uint16_t)((value + (value & 0x3f80)) | 0x80));
	memcpy(to, &both, sizeof(both));
	return to + sizeof(both);
}

/* Writes the same bytes without a loop, for a long number. It may use WIRE_MAX_VARINT of room. */
static ALWAYS_INLINE uint8_t *wire_long_varint(uint8_t *to, uint64_t value)
{
	/* The continuation bits, by the index of the last byte. */
	static const uint64_t more[] = {
		0,	    0x80,	  0x8080,	  0x808080,
		0x80808080, 0x8080808080, 0x808080808080, 0x80808080808080
	};
	size_t last;

	if (unlikely(value >> 56))
		return wire_varint(to, value);
	/*
	 * Spread the bits, 7 to a byte: shift the upper 28 by 4, then each upper 14 by 2, then by
	 * 1.
	 */
	value += (value & 0x00fffffff0000000) * 15;
	value += (value & 0x0fffc0000fffc000) * 3;
	value += value & 0x3f803f803f803f80;
	/* The index of the highest set bit is 63 - clz, and an XOR computes that for free. */
	last = (size_t)(__builtin_clzll(value | 1) ^ 63) / 8;
	value = htole64(value | more[last]);
	memcpy(to, &value, sizeof(value));
	return to + last + 1;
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

/* Does the same for a value that is most often long, such as a time. */
static ALWAYS_INLINE uint8_t *wire_long(uint8_t *to, uint32_t field, uint64_t value)
{
	return wire_long_varint(wire_tag(to, field, WIRE_VARINT), value);
}

/* Does the same for a value that is known to be below 128. */
static inline uint8_t *wire_small(uint8_t *to, uint32_t field, uint32_t value)
{
	to = wire_tag(to, field, WIRE_VARINT);
	*to = (uint8_t)value;
	return to + 1;
}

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

/* Begins a nested message, and leaves one byte for its size. Returns where its fields begin. */
static inline uint8_t *wire_open(uint8_t *to, uint32_t field)
{
	return wire_tag(to, field, WIRE_BYTES) + 1;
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
	if (unlikely(to - outer >= 0x80))
		return wire_close_both_long(outer, start, to);
	outer[-1] = (uint8_t)(to - outer);
	start[-1] = (uint8_t)(to - start);
	return to;
}

#endif
