// SPDX-License-Identifier: MIT
/* Splits a protobuf message into its fields. */
#include "reader/fields.h"

/* Other recorders use this wire type. Our writer does not. */
#define WIRE_FIXED32 5

/* Removes a little-endian integer of @size bytes from @rest. *@value must start as 0. */
static bool take_fixed(struct text *rest, size_t size, uint64_t *value)
{
	if (rest->size < size)
		return false;
	for (size_t i = 0; i < size; i++)
		*value |= (uint64_t)(uint8_t)rest->start[i] << 8 * i;
	text_skip(rest, size);
	return true;
}

bool field_next(struct field *field)
{
	struct text rest = field->rest;
	uint64_t tag, size;

	/* A tag is the field number, then three bits of wire type. */
	if (!take_varint(&rest, &tag) || tag >> 3 == 0 || tag > UINT32_MAX)
		return false;
	field->number = (uint32_t)(tag >> 3);
	field->value = 0;
	field->bytes = (struct text){ "", 0 };

	switch (tag & 7) {
	case WIRE_VARINT:
		if (!take_varint(&rest, &field->value))
			return false;
		break;
	case WIRE_BYTES:
		if (!take_varint(&rest, &size) || size > rest.size)
			return false;
		field->bytes = (struct text){ rest.start, (size_t)size };
		text_skip(&rest, (size_t)size);
		break;
	case WIRE_FIXED64:
		if (!take_fixed(&rest, sizeof(uint64_t), &field->value))
			return false;
		break;
	case WIRE_FIXED32:
		if (!take_fixed(&rest, sizeof(uint32_t), &field->value))
			return false;
		break;
	default:
		return false;
	}
	field->rest = rest;
	return true;
}

struct fields fields_of(struct text message)
{
	struct fields fields = { 0 };

	for (size_t i = 0; i < SMALL_FIELDS; i++)
		fields.bytes[i].start = "";
	for_each_field(field, message) {
		if (field.number >= SMALL_FIELDS)
			continue;
		fields.value[field.number] = field.value;
		fields.bytes[field.number] = field.bytes;
		fields.present |= 1u << field.number;
	}
	return fields;
}
