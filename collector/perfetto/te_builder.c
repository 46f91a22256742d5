// SPDX-License-Identifier: MIT
#include "perfetto/te_builder.h"

/* Ends the annotation at @start with its value. */
uint8_t *te_put_long(uint8_t *start, uint8_t *to, uint64_t value)
{
	if (value < 0x4000) {
		*to++ = (uint8_t)(value | 0x80);
		*to++ = (uint8_t)(value >> 7);
	} else {
		to = wire_long_varint(to, value);
	}
	start[-1] = (uint8_t)(to - start);
	return to;
}

uint8_t *te_put_string(uint8_t *to, uint32_t name, const char *text)
{
	uint8_t *start = wire_open(to, TRACK_EVENT_DEBUG_ANNOTATIONS);

	return wire_close(start, wire_bytes(wire_number(start, DEBUG_ANNOTATION_NAME_IID, name),
					    DEBUG_ANNOTATION_STRING_VALUE, text,
					    strnlen(text, MAX_INLINE_TEXT)));
}
