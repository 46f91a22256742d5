/* SPDX-License-Identifier: MIT */
/*
 * Protobuf's wire format, written in place, for the messages that come once an
 * event. Each function writes at @to, which the caller has made large enough,
 * and returns where it stopped.
 */
#ifndef PERFETTO_WIRE_H
#define PERFETTO_WIRE_H

#include <endian.h>
#include <string.h>

#include "base/base.h"

#define WIRE_MAX_VARINT 10

enum wire_type { WIRE_VARINT, WIRE_FIXED64, WIRE_BYTES };

/* A negative number must be passed sign-extended, as C's conversion does. */
static inline uint8_t *wire_varint(uint8_t *to, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		*to++ = (uint8_t)(value | 0x80);
	*to = (uint8_t)value;
	return to + 1;
}

/* The same bytes, for a number that most often takes two. */
static ALWAYS_INLINE uint8_t *wire_wide_varint(uint8_t *to, uint64_t value)
{
	uint16_t both;

	if (unlikely(value - 0x80 >= 0x4000 - 0x80))
		return wire_varint(to, value);
	both = htole16((uint16_t)((value + (value & 0x3f80)) | 0x80));
	memcpy(to, &both, sizeof(both));
	return to + sizeof(both);
}

/* The same bytes without a loop, for a number that is often long. It needs WIRE_MAX_VARINT. */
static ALWAYS_INLINE uint8_t *wire_long_varint(uint8_t *to, uint64_t value)
{
	static const uint64_t more[] = {
		0,	    0x80,	  0x8080,	  0x808080,
		0x80808080, 0x8080808080, 0x808080808080, 0x80808080808080
	};
	size_t last;

	if (unlikely(value >> 56))
		return wire_varint(to, value);
	/* Moves halves apart, then quarters, then eighths, until each byte has 7 bits. */
	value += (value & 0x00fffffff0000000) * 15;
	value += (value & 0x0fffc0000fffc000) * 3;
	value += value & 0x3f803f803f803f80;
	last = (size_t)(__builtin_clzll(value | 1) ^ 63) / 8;
	value = htole64(value | more[last]);
	memcpy(to, &value, sizeof(value));
	return to + last + 1;
}

static inline uint8_t *wire_tag(uint8_t *to, uint32_t field, enum wire_type type)
{
	return wire_varint(to, field << 3 | type);
}

static inline uint8_t *wire_number(uint8_t *to, uint32_t field, uint64_t value)
{
	return wire_varint(wire_tag(to, field, WIRE_VARINT), value);
}

static ALWAYS_INLINE uint8_t *wire_wide(uint8_t *to, uint32_t field, uint64_t value)
{
	return wire_wide_varint(wire_tag(to, field, WIRE_VARINT), value);
}

static ALWAYS_INLINE uint8_t *wire_time(uint8_t *to, uint32_t field, uint64_t time)
{
	return wire_long_varint(wire_tag(to, field, WIRE_VARINT), time);
}

/* For a value that is known to be below 128. */
static inline uint8_t *wire_small(uint8_t *to, uint32_t field, uint32_t value)
{
	to = wire_tag(to, field, WIRE_VARINT);
	*to = (uint8_t)value;
	return to + 1;
}

static inline uint8_t *wire_fixed(uint8_t *to, uint32_t field, uint64_t value)
{
	to = wire_tag(to, field, WIRE_FIXED64);
	for (size_t i = 0; i < sizeof(value); i++, value >>= 8)
		*to++ = (uint8_t)value;
	return to;
}

static inline uint8_t *wire_real(uint8_t *to, uint32_t field, double value)
{
	uint64_t bits;

	memcpy(&bits, &value, sizeof(bits));
	return wire_fixed(to, field, bits);
}

static inline uint8_t *wire_bytes(uint8_t *to, uint32_t field, const void *bytes, size_t size)
{
	to = wire_varint(wire_tag(to, field, WIRE_BYTES), size);
	memcpy(to, bytes, size);
	return to + size;
}

/* For @size bytes in an array of @room, below 128. Copying it whole needs no call, but that room. */
static ALWAYS_INLINE uint8_t *wire_short_text(uint8_t *to, uint32_t field, const char *text,
					      size_t size, size_t room)
{
	to = wire_tag(to, field, WIRE_BYTES);
	*to++ = (uint8_t)size;
	memcpy(to, text, room);
	return to + size;
}

static inline uint8_t *wire_string(uint8_t *to, uint32_t field, const char *text)
{
	return wire_bytes(to, field, text, strlen(text));
}

/* Begins a nested message, in the hope that its size fits one byte. */
static inline uint8_t *wire_open(uint8_t *to, uint32_t field)
{
	return wire_tag(to, field, WIRE_BYTES) + 1;
}

uint8_t *wire_close_long(uint8_t *start, uint8_t *to) COLD;
uint8_t *wire_close_both_long(uint8_t *outer, uint8_t *start, uint8_t *to) COLD;

/* @start is what wire_open() returned. */
static inline uint8_t *wire_close(uint8_t *start, uint8_t *to)
{
	if (unlikely(to - start >= 0x80))
		return wire_close_long(start, to);
	start[-1] = (uint8_t)(to - start);
	return to;
}

/* Closes a message, and the @outer one that it ends. */
static inline uint8_t *wire_close_both(uint8_t *outer, uint8_t *start, uint8_t *to)
{
	if (unlikely(to - outer >= 0x80))
		return wire_close_both_long(outer, start, to);
	outer[-1] = (uint8_t)(to - outer);
	start[-1] = (uint8_t)(to - start);
	return to;
}

#endif
