/* SPDX-License-Identifier: MIT */
/*
 * Reads the fields of a trace event. A @record is the text of an RS_TRACEPOINT: the kernel's record
 * without its common fields. It may be cut short, and nothing in it is trusted.
 */
#ifndef MODEL_FIELD_VALUES_H
#define MODEL_FIELD_VALUES_H

#include "model/tracepoints.h"

/* Room for any field as text. A byte takes three characters in hex, and four in an array. */
#define MAX_FIELD_TEXT (4 * RS_MAX_TEXT + 8)

/* Returns the @size bytes at @from as a number, whose sign is extended if it @is_signed. */
static ALWAYS_INLINE uint64_t read_number(const char *from, size_t size, bool is_signed)
{
	uint64_t value = 0;
	uint32_t word;
	uint16_t half;

	if (likely(size == sizeof(word))) {
		memcpy(&word, from, sizeof(word));
		return is_signed ? (uint64_t)(int32_t)word : word;
	}
	if (size == sizeof(value)) {
		memcpy(&value, from, sizeof(value));
		return value;
	}
	if (size == 1)
		return is_signed ? (uint64_t)(int8_t)*from : (uint8_t)*from;
	if (size == sizeof(half)) {
		memcpy(&half, from, sizeof(half));
		return is_signed ? (uint64_t)(int16_t)half : half;
	}
	memcpy(&value, from, size);
	if (is_signed && size && (value >> (8 * size - 1)))
		value |= UINT64_MAX << 8 * size;
	return value;
}

/* Returns whether @record has the field itself, which for a dynamic array is only its location. */
static inline bool field_is_present(const struct event_field *field, struct text record)
{
	return (size_t)field->offset + field->size <= record.size + RS_COMMON_FIELDS_SIZE;
}

/* Returns the value of a field that is a number, and is present. */
static ALWAYS_INLINE uint64_t field_number(const struct event_field *field, struct text record)
{
	return read_number(record.start + field->offset - RS_COMMON_FIELDS_SIZE, field->size,
			   field->is_signed);
}

/* Returns whether a number is likely to be an address in the kernel, which a trace must hide. */
static inline bool field_looks_like_address(const struct event_field *field, uint64_t value)
{
	/* No architecture maps the last 16 MiB, so those values are small negative numbers. */
	return field->address_bits && (value & field->address_bits) == field->address_bits &&
	       value < UINT64_MAX << 24;
}

/* Returns the bytes of the field that are in use and that @record has. Sets *@is_cut if it lacks some. */
static inline struct text field_bytes(const struct event_field *field, struct text record,
				      bool *is_cut)
{
	size_t offset = field->offset, size = field->size;

	*is_cut = true;
	if (field->place != RS_FIELD_FIXED) {
		uint32_t location;

		if (!field_is_present(field, record))
			return text_of("");
		location = (uint32_t)field_number(field, record);
		size = location >> 16;
		offset = location & UINT16_MAX;
		if (field->place == RS_FIELD_REL_LOC)
			offset += field->offset + sizeof(location);
	}
	/* The rest of an array holds whatever an earlier event left there. */
	if (field->length && field_is_present(field->length, record))
		size = (size_t)MIN(size, MIN(field_number(field->length, record), UINT16_MAX) *
						 field->element_size);
	if (offset < RS_COMMON_FIELDS_SIZE || offset - RS_COMMON_FIELDS_SIZE > record.size) {
		*is_cut = size != 0;
		return text_of("");
	}
	text_skip(&record, offset - RS_COMMON_FIELDS_SIZE);
	*is_cut = size > record.size && !field->runs_to_end;
	return text_first(record, size);
}

/* Returns the field as the kernel prints it, if it is an array; in @room or in @record. */
struct text field_array_text(const struct event_field *field, struct text record,
			     char room[MAX_FIELD_TEXT]);

/* Returns the name of an enum's or of flags' @value, in @room or not; or NULL if it has none. */
const char *field_value_name(const struct event_field *field, uint64_t value,
			     char room[MAX_FIELD_TEXT]);

#endif
