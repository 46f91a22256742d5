// SPDX-License-Identifier: MIT
/* A number or a string is an annotation as it is. An array or a structure is printed as text. */
#if WITH_BABELTRACE
#include "import/lttng/payload.h"

#include <iconv.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "uapi/events.h"

#define MAX_PRINTED 8192 /* bytes of text for one member */
#define MAX_NESTING 16

static const bt_field *member(const bt_field *structure, const char *name)
{
	if (!structure)
		return NULL;
	return bt_field_structure_borrow_member_field_by_name_const(structure, name);
}

static bool is_type(const bt_field *field, bt_field_class_type type)
{
	return field && bt_field_class_type_is(bt_field_get_class_type(field), type);
}

static int64_t number_of(const bt_field *field)
{
	if (is_type(field, BT_FIELD_CLASS_TYPE_SIGNED_INTEGER))
		return bt_field_integer_signed_get_value(field);
	if (is_type(field, BT_FIELD_CLASS_TYPE_UNSIGNED_INTEGER))
		return (int64_t)bt_field_integer_unsigned_get_value(field);
	return 0;
}

bool payload_has(const bt_field *structure, const char *name)
{
	return member(structure, name);
}

int64_t payload_number(const bt_field *structure, const char *name)
{
	return number_of(member(structure, name));
}

const char *payload_text(const bt_field *structure, const char *name)
{
	const bt_field *field = member(structure, name);

	if (!is_type(field, BT_FIELD_CLASS_TYPE_STRING))
		return "";
	return bt_field_string_get_value(field);
}

/* Where text is printed. There is room for a NUL at @end. */
struct cursor {
	char *next;
	char *end;
};

/* Prints as much as fits. */
static void PRINTF_LIKE(2, 3) put(struct cursor *to, const char *format, ...)
{
	va_list arguments;
	int size;

	va_start(arguments, format);
	size = vsnprintf(to->next, (size_t)(to->end - to->next) + 1, format, arguments);
	va_end(arguments);
	to->next += MIN(MAX(size, 0), to->end - to->next);
}

/* Returns the field that a variant has selected or an option holds, which may be NULL. */
static const bt_field *unwrap(const bt_field *field)
{
	for (;;) {
		if (is_type(field, BT_FIELD_CLASS_TYPE_VARIANT))
			field = bt_field_variant_borrow_selected_option_field_const(field);
		else if (is_type(field, BT_FIELD_CLASS_TYPE_OPTION))
			field = bt_field_option_borrow_field_const(field);
		else
			return field;
	}
}

static const char *member_name(const bt_field *structure, uint64_t index)
{
	return bt_field_class_structure_member_get_name(
		bt_field_class_structure_borrow_member_by_index_const(
			bt_field_borrow_class_const(structure), index));
}

static uint64_t member_count(const bt_field *structure)
{
	if (!structure)
		return 0;
	return bt_field_class_structure_get_member_count(bt_field_borrow_class_const(structure));
}

/* Sets the value of @annotation. Returns false if @field is not a number, a string or a boolean. */
static bool read_scalar(struct annotation *annotation, const bt_field *field)
{
	if (is_type(field, BT_FIELD_CLASS_TYPE_INTEGER)) {
		annotation->kind = VALUE_INT;
		annotation->number = number_of(field);
		if (annotation->number < 0 && !is_type(field, BT_FIELD_CLASS_TYPE_SIGNED_INTEGER))
			annotation->kind = VALUE_UINT;
	} else if (is_type(field, BT_FIELD_CLASS_TYPE_STRING)) {
		annotation->kind = VALUE_STRING;
		annotation->value.text = text_of(bt_field_string_get_value(field));
	} else if (is_type(field, BT_FIELD_CLASS_TYPE_SINGLE_PRECISION_REAL)) {
		annotation->kind = VALUE_DOUBLE;
		annotation->real = bt_field_real_single_precision_get_value(field);
	} else if (is_type(field, BT_FIELD_CLASS_TYPE_DOUBLE_PRECISION_REAL)) {
		annotation->kind = VALUE_DOUBLE;
		annotation->real = bt_field_real_double_precision_get_value(field);
	} else if (is_type(field, BT_FIELD_CLASS_TYPE_BOOL)) {
		annotation->kind = VALUE_BOOL;
		annotation->number = bt_field_bool_get_value(field);
	} else {
		return false;
	}
	return true;
}

static void print_scalar(struct cursor *to, const struct annotation *scalar)
{
	if (scalar->kind == VALUE_STRING)
		put(to, "\"%s\"", scalar->value.text.start);
	else if (scalar->kind == VALUE_DOUBLE)
		put(to, "%.15g", scalar->real);
	else if (scalar->kind == VALUE_UINT)
		put(to, "%" PRIu64, (uint64_t)scalar->number);
	else
		put(to, "%" PRId64, scalar->number);
}

static void print_field(struct cursor *to, const bt_field *field, unsigned int depth);

/* Prints "[1, 2]". */
static void print_array(struct cursor *to, const bt_field *array, unsigned int depth)
{
	const uint64_t count = bt_field_array_get_length(array);

	put(to, "[");
	for (uint64_t i = 0; i < count && to->next < to->end; i++) {
		if (i)
			put(to, ", ");
		print_field(to, bt_field_array_borrow_element_field_by_index_const(array, i),
			    depth + 1);
	}
	put(to, "]");
}

/* Prints "{a=1, b=2}". */
static void print_structure(struct cursor *to, const bt_field *structure, unsigned int depth)
{
	const uint64_t count = member_count(structure);

	put(to, "{");
	for (uint64_t i = 0; i < count && to->next < to->end; i++) {
		if (i)
			put(to, ", ");
		put(to, "%s=", member_name(structure, i));
		print_field(to, bt_field_structure_borrow_member_field_by_index_const(structure, i),
			    depth + 1);
	}
	put(to, "}");
}

static void print_field(struct cursor *to, const bt_field *field, unsigned int depth)
{
	struct annotation scalar = { 0 };

	field = unwrap(field);
	if (read_scalar(&scalar, field))
		print_scalar(to, &scalar);
	else if (depth < MAX_NESTING && is_type(field, BT_FIELD_CLASS_TYPE_ARRAY))
		print_array(to, field, depth);
	else if (depth < MAX_NESTING && is_type(field, BT_FIELD_CLASS_TYPE_STRUCTURE))
		print_structure(to, field, depth);
	else
		put(to, RS_CUT_MARK);
}

/*
 * Copies up to @room bytes of a sequence that could hold UTF-16: Qt writes a QString as its bytes,
 * or as 16-bit units. The copy is little-endian. Returns false for any other field.
 */
static bool read_utf16(const bt_field *field, enum qt_strings qt, char *bytes, size_t room,
		       size_t *size)
{
	const bt_field_class *element;
	uint64_t count, bits;

	if (!is_type(field, BT_FIELD_CLASS_TYPE_DYNAMIC_ARRAY))
		return false;
	element = bt_field_class_array_borrow_element_field_class_const(
		bt_field_borrow_class_const(field));
	if (!bt_field_class_type_is(bt_field_class_get_type(element), BT_FIELD_CLASS_TYPE_INTEGER))
		return false;
	bits = bt_field_class_integer_get_field_value_range(element);
	count = bt_field_array_get_length(field);
	if (bits != 16 && (bits != 8 || count % 2))
		return false;

	*size = 0;
	for (uint64_t i = 0; i < count && *size < room; i++) {
		const uint64_t index = i ^ (bits == 8 && qt == QT_BIG_ENDIAN);
		const int64_t unit =
			number_of(bt_field_array_borrow_element_field_by_index_const(field, index));

		bytes[(*size)++] = (char)unit;
		if (bits == 16)
			bytes[(*size)++] = (char)(unit >> 8);
	}
	return true;
}

/* A QByteArray has the same type as a QString, but text has no control codes below the tab. */
static bool is_binary(const char *bytes, size_t size)
{
	for (size_t i = 0; i < size; i += 2)
		if (!bytes[i + 1] && (uint8_t)bytes[i] < '\t')
			return true;
	return false;
}

/* Prints a QString in UTF-8. Returns false, and leaves @to as it was, if @field is not one. */
static bool print_qt_string(struct cursor *to, const bt_field *field, enum qt_strings qt)
{
	char bytes[MAX_PRINTED / 2], *from = bytes, *next = to->next;
	size_t size, room = (size_t)(to->end - to->next);
	iconv_t converter;
	bool is_text;

	if (!read_utf16(field, qt, bytes, sizeof(bytes), &size) || is_binary(bytes, size))
		return false;
	converter = iconv_open("UTF-8", "UTF-16LE");
	if (converter == (iconv_t)-1)
		return false;
	is_text = iconv(converter, &from, &size, &next, &room) != (size_t)-1;
	iconv_close(converter);
	if (is_text)
		to->next = next;
	return is_text;
}

/* Returns the text of an array or a structure, which lies in @buffer. It is cut to fit. */
static struct text print_compound_member(struct annotation_buffer *buffer, const bt_field *field,
					 enum qt_strings qt)
{
	const size_t room = MIN(sizeof(buffer->bytes) - buffer->used, MAX_PRINTED);
	char *const start = buffer->bytes + buffer->used;
	struct cursor to = { start, start + room - sizeof(RS_CUT_MARK) };

	if (room <= sizeof(RS_CUT_MARK))
		return text_of(RS_CUT_MARK);
	if (!qt || !print_qt_string(&to, field, qt))
		print_field(&to, field, 0);
	if (to.next == to.end)
		to.next = stpcpy(to.next, RS_CUT_MARK);
	buffer->used += (size_t)(to.next - start);
	return (struct text){ start, (size_t)(to.next - start) };
}

static bool is_skipped(const char *name, const char *const *skipped)
{
	const size_t size = strlen(name);

	for (; *skipped; skipped++)
		if (!strcmp(name, *skipped))
			return true;
	/* LTTng adds a member _NAME_length before each sequence. */
	return name[0] == '_' && size > strlen("__length") &&
	       !strcmp(name + size - strlen("_length"), "_length");
}

void payload_add_annotations(struct track_event *te, struct annotation_buffer *buffer,
			     const bt_field *structure, const char *const *skipped,
			     enum qt_strings qt)
{
	for (uint64_t i = 0, count = member_count(structure); i < count; i++) {
		const bt_field *field =
			unwrap(bt_field_structure_borrow_member_field_by_index_const(structure, i));
		struct annotation annotation = { .name.text = text_of(member_name(structure, i)) };

		if (is_skipped(annotation.name.text.start, skipped))
			continue;
		if (!read_scalar(&annotation, field)) {
			annotation.kind = VALUE_STRING;
			annotation.value.text = print_compound_member(buffer, field, qt);
		}
		track_event_add(te, annotation);
	}
}
#endif
