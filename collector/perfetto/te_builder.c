// SPDX-License-Identifier: MIT
#include "perfetto/te_builder.h"

HOT uint8_t *te_put_long(uint8_t *start, uint8_t *to, uint64_t value)
{
	if (value < 0x4000) {
		*to++ = (uint8_t)(value | 0x80);
		*to++ = (uint8_t)(value >> 7);
	} else if (value >= (uint64_t)-0x4000) {
		/* A small negative number, such as an error, has 50 more bits that are all set. */
		*to++ = (uint8_t)(value | 0x80);
		*to++ = (uint8_t)(value >> 7 | 0x80);
		to = mempcpy(to, "\xff\xff\xff\xff\xff\xff\xff\x01", 8);
	} else {
		to = wire_long_varint(to, value);
	}
	return wire_close_short(start, to);
}

uint8_t *te_put_string(uint8_t *to, uint32_t name, const char *text)
{
	uint8_t *start = wire_open(to, TRACK_EVENT_DEBUG_ANNOTATIONS);

	to = wire_number(start, DEBUG_ANNOTATION_NAME_IID, name);
	to = wire_bytes(to, DEBUG_ANNOTATION_STRING_VALUE, text, strnlen(text, MAX_INLINE_TEXT));
	return wire_close(start, to);
}
