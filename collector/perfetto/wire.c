// SPDX-License-Identifier: MIT
#include "perfetto/wire.h"

uint8_t *wire_close_long(uint8_t *start, uint8_t *to)
{
	const size_t size = (size_t)(to - start);
	size_t extra = 0; /* the bytes that the size needs beyond the one that was left for it */

	for (size_t rest = size >> 7; rest; rest >>= 7)
		extra++;
	memmove(start + extra, start, size);
	wire_varint(start - 1, size);
	return to + extra;
}

uint8_t *wire_close_both_long(uint8_t *outer, uint8_t *start, uint8_t *to)
{
	return wire_close(outer, wire_close(start, to));
}
