/* SPDX-License-Identifier: MIT */
/* Protobuf's wire format, read in place. It doubts every byte. */
#ifndef READER_FIELDS_H
#define READER_FIELDS_H

#include "base/text.h"
#include "perfetto/wire.h"

struct field {
	uint32_t number;
	uint64_t value; /* 0 for bytes */
	struct text bytes; /* empty for a number */
	struct text rest; /* not empty at the end, if the message is malformed */
};

static inline bool take_varint(struct text *rest, uint64_t *value)
{
	const size_t most = MIN(rest->size, WIRE_MAX_VARINT);
	uint64_t sum = 0;

	for (size_t i = 0; i < most; i++) {
		sum |= (uint64_t)(rest->start[i] & 0x7f) << 7 * i;
		if (!(rest->start[i] & 0x80)) {
			text_skip(rest, i + 1);
			*value = sum;
			return true;
		}
	}
	return false;
}

bool field_next(struct field *field);

#define for_each_field(each, message) \
	for (struct field each = { .rest = (message) }; field_next(&each);)

bool message_is_sound(struct text message);

/* The last of each field of a message whose numbers are small. What is absent is 0 or "". */
#define SMALL_FIELDS 10

struct fields {
	uint64_t value[SMALL_FIELDS];
	struct text bytes[SMALL_FIELDS];
	uint32_t present; /* a bit for each */
};

struct fields fields_of(struct text message);

static inline bool fields_have(const struct fields *fields, uint32_t number)
{
	return fields->present >> number & 1;
}

#endif
