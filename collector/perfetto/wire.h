/* SPDX-License-Identifier: MIT */
/*
 * Protobuf's wire format, written in place, for the messages that come once an
 * event. Each function writes at @to, which the caller has made large enough,
 * and returns where it stopped.
 */
#ifndef PERFETTO_WIRE_H
#define PERFETTO_WIRE_H

#include <string.h>

#include "base/base.h"

#define WIRE_MAX_VARINT 10

enum wire_type { WIRE_VARINT, WIRE_FIXED64, WIRE_BYTES };

/* A negative number must be passed sign-extended, as C's conversion does. */
static inline uint8_t *wire_varint(uint8_t *to, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		*to++ = (uint8_t)(value | 0x80);
	*to++ = (uint8_t)value;
	return to;
}

static inline uint8_t *wire_tag(uint8_t *to, uint32_t field, enum wire_type type)
{
	return wire_varint(to, field << 3 | type);
}

static inline uint8_t *wire_number(uint8_t *to, uint32_t field, uint64_t value)
{
	return wire_varint(wire_tag(to, field, WIRE_VARINT), value);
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

static inline uint8_t *wire_string(uint8_t *to, uint32_t field, const char *text)
{
	return wire_bytes(to, field, text, strlen(text));
}

/* Begins a nested message, in the hope that its size fits one byte. */
static inline uint8_t *wire_open(uint8_t *to, uint32_t field)
{
	return wire_tag(to, field, WIRE_BYTES) + 1;
}

/* @start is what wire_open() returned. */
static inline uint8_t *wire_close(uint8_t *start, uint8_t *to)
{
	const size_t size = (size_t)(to - start);
	size_t extra = 0;

	if (unlikely(size >= 0x80)) {
		for (size_t rest = size >> 7; rest; rest >>= 7)
			extra++;
		memmove(start + extra, start, size);
	}
	wire_varint(start - 1, size);
	return to + extra;
}

#endif
