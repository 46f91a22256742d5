// SPDX-License-Identifier: MIT
#if WITH_BABELTRACE
#include "import/lttng/payload.h"

#include <iconv.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "uapi/events.h"

#define MAX_RENDERED 8192
#define MAX_NESTING 16

static const bt_field *member(const bt_field *structure, const char *name)
{
	return structure ? bt_field_structure_borrow_member_field_by_name_const(structure, name) :
			   NULL;
}

static bool is_kind(const bt_field *field, bt_field_class_type type)
{
	return field && bt_field_class_type_is(bt_field_get_class_type(field), type);
}

static int64_t number_of(const bt_field *field)
{
	if (is_kind(field, BT_FIELD_CLASS_TYPE_SIGNED_INTEGER))
		return bt_field_integer_signed_get_value(field);
	return is_kind(field, BT_FIELD_CLASS_TYPE_UNSIGNED_INTEGER) ?
		       (int64_t)bt_field_integer_unsigned_get_value(field) :
		       0;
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

	return is_kind(field, BT_FIELD_CLASS_TYPE_STRING) ? bt_field_string_get_value(field) : "";
}

struct rendering {
	char *next;
	char *end;
};

static void PRINTF_LIKE(2, 3) put(struct rendering *to, const char *format, ...)
{
	va_list arguments;
	int size;

	va_start(arguments, format);
	size = vsnprintf(to->next, (size_t)(to->end - to->next) + 1, format, arguments);
	va_end(arguments);
	to->next += MIN(MAX(size, 0), to->end - to->next);
}

static const bt_field *chosen(const bt_field *field)
{
	for (;;) {
		if (is_kind(field, BT_FIELD_CLASS_TYPE_VARIANT))
			field = bt_field_variant_borrow_selected_option_field_const(field);
		else if (is_kind(field, BT_FIELD_CLASS_TYPE_OPTION))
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
	return structure ? bt_field_class_structure_get_member_count(
				   bt_field_borrow_class_const(structure)) :
			   0;
}

/* Returns false for what has parts. */
static bool take_plain(struct annotation *annotation, const bt_field *field)
{
	if (is_kind(field, BT_FIELD_CLASS_TYPE_INTEGER)) {
		annotation->number = number_of(field);
		annotation->kind = annotation->number < 0 &&
						   !is_kind(field,
							    BT_FIELD_CLASS_TYPE_SIGNED_INTEGER) ?
					   VALUE_UINT :
					   VALUE_INT;
	} else if (is_kind(field, BT_FIELD_CLASS_TYPE_STRING)) {
		annotation->kind = VALUE_STRING;
		annotation->value.text = text_of(bt_field_string_get_value(field));
	} else if (is_kind(field, BT_FIELD_CLASS_TYPE_REAL)) {
		annotation->kind = VALUE_DOUBLE;
		annotation->real = is_kind(field, BT_FIELD_CLASS_TYPE_SINGLE_PRECISION_REAL) ?
					   bt_field_real_single_precision_get_value(field) :
					   bt_field_real_double_precision_get_value(field);
	} else if (is_kind(field, BT_FIELD_CLASS_TYPE_BOOL)) {
		annotation->kind = VALUE_BOOL;
		annotation->number = bt_field_bool_get_value(field);
	} else {
		return false;
	}
	return true;
}

static void render(struct rendering *to, const bt_field *field, unsigned int depth)
{
	const bool is_array = is_kind(field = chosen(field), BT_FIELD_CLASS_TYPE_ARRAY);
	struct annotation annotation = { 0 };
	uint64_t count;

	if (take_plain(&annotation, field)) {
		if (annotation.kind == VALUE_STRING)
			put(to, "\"%s\"", annotation.value.text.start);
		else if (annotation.kind == VALUE_DOUBLE)
			put(to, "%.15g", annotation.real);
		else
			put(to, annotation.kind == VALUE_UINT ? "%" PRIu64 : "%" PRId64,
			    annotation.number);
		return;
	}
	if ((!is_array && !is_kind(field, BT_FIELD_CLASS_TYPE_STRUCTURE)) || depth == MAX_NESTING) {
		put(to, RS_CUT_MARK);
		return;
	}
	count = is_array ? bt_field_array_get_length(field) : member_count(field);
	put(to, is_array ? "[" : "{");
	for (uint64_t i = 0; i < count && to->next < to->end; i++) {
		put(to, "%s%s%s", i ? ", " : "", is_array ? "" : member_name(field, i),
		    is_array ? "" : "=");
		render(to,
		       is_array ? bt_field_array_borrow_element_field_by_index_const(field, i) :
				  bt_field_structure_borrow_member_field_by_index_const(field, i),
		       depth + 1);
	}
	put(to, is_array ? "]" : "}");
}

/* Qt writes a QString as a sequence of its bytes, and others as one of 16-bit units. */
static bool render_utf16(struct rendering *to, const bt_field *array, bool is_qt)
{
	const uint64_t count = bt_field_array_get_length(array);
	const bt_field_class *element = bt_field_class_array_borrow_element_field_class_const(
		bt_field_borrow_class_const(array));
	const uint64_t bits = bt_field_class_type_is(bt_field_class_get_type(element),
						     BT_FIELD_CLASS_TYPE_INTEGER) ?
				      bt_field_class_integer_get_field_value_range(element) :
				      0;
	size_t size = 0, room = (size_t)(to->end - to->next), zeros[2] = { 0 };
	char units[MAX_RENDERED / 2], *from = units, *next = to->next;
	iconv_t converter;
	bool is_text;

	if (!is_qt || !is_kind(array, BT_FIELD_CLASS_TYPE_DYNAMIC_ARRAY) ||
	    (bits != 8 && bits != 16) || count * bits % 16)
		return false;
	for (uint64_t i = 0; i < count && size < sizeof(units); i++)
		for (uint64_t shift = 0; shift < bits; shift += 8, size++) {
			units[size] =
				(char)(number_of(bt_field_array_borrow_element_field_by_index_const(
					       array, i)) >>
				       shift);
			zeros[size % 2] += !units[size];
		}
	/* A QByteArray looks the same, but has no zero in every other byte, and text has no controls. */
	for (size_t i = 0; i < size; i += 2)
		if (!units[i + (zeros[0] <= zeros[1])] &&
		    (uint8_t)units[i + (zeros[0] > zeros[1])] < '\t')
			return false;
	converter = iconv_open("UTF-8", zeros[0] > zeros[1] ? "UTF-16BE" : "UTF-16LE");
	is_text = converter != (iconv_t)-1 &&
		  iconv(converter, &from, &size, &next, &room) != (size_t)-1;
	if (converter != (iconv_t)-1)
		iconv_close(converter);
	to->next = is_text ? next : to->next;
	return is_text;
}

static struct text render_parts(struct note_texts *texts, const bt_field *field, bool is_qt)
{
	const size_t room = MIN(sizeof(texts->bytes) - texts->used, MAX_RENDERED);
	char *const start = texts->bytes + texts->used;
	struct rendering to = { start, start + room - sizeof(RS_CUT_MARK) };

	if (room <= sizeof(RS_CUT_MARK))
		return text_of(RS_CUT_MARK);
	if (!is_kind(field, BT_FIELD_CLASS_TYPE_ARRAY) || !render_utf16(&to, field, is_qt))
		render(&to, field, 0);
	if (to.next == to.end)
		to.next = stpcpy(to.next, RS_CUT_MARK);
	texts->used += (size_t)(to.next - start);
	return (struct text){ start, (size_t)(to.next - start) };
}

/* LTTng adds _NAME_length before each sequence. */
static bool is_left_out(const char *name, const char *const *left_out)
{
	const size_t size = strlen(name);

	for (; *left_out; left_out++)
		if (!strcmp(name, *left_out))
			return true;
	return name[0] == '_' && size > strlen("__length") &&
	       !strcmp(name + size - strlen("_length"), "_length");
}

void payload_add_annotations(struct track_event *te, struct note_texts *texts,
			     const bt_field *structure, const char *const *left_out, bool is_qt)
{
	for (uint64_t i = 0, count = member_count(structure); i < count; i++) {
		const bt_field *field =
			chosen(bt_field_structure_borrow_member_field_by_index_const(structure, i));
		struct annotation annotation = { .name.text = text_of(member_name(structure, i)) };

		if (is_left_out(annotation.name.text.start, left_out))
			continue;
		if (!take_plain(&annotation, field)) {
			annotation.kind = VALUE_STRING;
			annotation.value.text = render_parts(texts, field, is_qt);
		}
		track_event_add(te, annotation);
	}
}
#endif
