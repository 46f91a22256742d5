/* SPDX-License-Identifier: MIT */
/* Reads protobuf's wire format in place. The input is untrusted, so every length is checked. */
#ifndef READER_FIELDS_H
#define READER_FIELDS_H

#include "base/text.h"
#include "perfetto/wire.h"

/* One field of a message, and a cursor over the fields that follow it. */
struct field {
	uint32_t number;
	uint64_t value; /* of a varint or a fixed-size field; otherwise 0 */
	struct text bytes; /* of a string or a nested message; otherwise empty */
	struct text rest; /* what is still unread; a malformed message leaves some over */
};

/* Removes a varint from @rest. Returns false, and changes nothing, if there is no whole one. */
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

/* Reads the next field of ->rest. Returns false at the end, or at a malformed field. */
bool field_next(struct field *field);

/* Visits the fields of @message, up to the first malformed one. */
#define for_each_field(each, message) \
	for (struct field each = { .rest = (message) }; field_next(&each);)

/* fields_of() ignores field numbers from this one up. */
#define SMALL_FIELDS 10

/* A message, indexed by field number. An absent field is 0 or "", and of repeats the last wins. */
struct fields {
	uint64_t value[SMALL_FIELDS];
	struct text bytes[SMALL_FIELDS];
	uint32_t present; /* a bit for each field number */
};

/* Returns the fields of @message. Their bytes point into it. */
struct fields fields_of(struct text message);

/* Returns whether the message had field @number, which must be below SMALL_FIELDS. */
static inline bool fields_have(const struct fields *fields, uint32_t number)
{
	return fields->present & (1u << number);
}

#endif
