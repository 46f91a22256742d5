// SPDX-License-Identifier: GPL-2.0-only
#include <linux/glob.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "predicates.h"

static bool is_valid_target(unsigned int target, unsigned int from, unsigned int count)
{
	return target >= RS_FILTER_PASSES || (target > from && target < count);
}

bool rs_predicates_are_valid(const struct rs_predicate *predicates, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++) {
		const struct rs_predicate *each = &predicates[i];

		if (each->comparison >= RS_COMPARISONS || each->string[RS_MAX_PATTERN - 1] ||
		    !is_valid_target(each->if_true, i, count) ||
		    !is_valid_target(each->if_false, i, count))
			return false;
		if (each->comparison < RS_IS_STRING && (!each->size || each->size > sizeof(u64)))
			return false;
		if (each->place != RS_FIELD_FIXED && each->size != sizeof(u32))
			return false;
	}
	return true;
}

static bool compare_number(const struct rs_predicate *predicate, const void *field)
{
	u64 value = 0, number = predicate->number;

	/* Every architecture that we build for is little-endian. */
	memcpy(&value, field, min_t(size_t, predicate->size, sizeof(value)));
	if (predicate->is_signed)
		value = sign_extend64(value, 8 * predicate->size - 1);
	if (predicate->comparison == RS_IS_EQUAL)
		return value == number;
	if (predicate->comparison == RS_HAS_ANY_BIT)
		return value & number;
	if (predicate->comparison == RS_IS_GREATER)
		swap(value, number);
	if (predicate->is_signed)
		return (s64)value < (s64)number;
	return value < number;
}

static bool compare_string(const struct rs_predicate *predicate, const char *record, u32 size)
{
	u32 offset = predicate->offset, room = predicate->size, length;

	if (predicate->place != RS_FIELD_FIXED) {
		u32 location;

		memcpy(&location, record + offset, sizeof(location));
		room = location >> 16;
		offset = location & U16_MAX;
		if (predicate->place == RS_FIELD_REL_LOC)
			offset += predicate->offset + sizeof(location);
	}
	if (offset + room > size)
		return false;
	length = strnlen(record + offset, room);
	if (predicate->comparison == RS_MATCHES_PATTERN && length < room)
		return glob_match(predicate->string, record + offset);
	return length == strlen(predicate->string) &&
	       !memcmp(record + offset, predicate->string, length);
}

static bool is_true(const struct rs_predicate *predicate, const void *record, u32 size)
{
	if (predicate->offset + predicate->size > size)
		return false;
	if (predicate->comparison < RS_IS_STRING)
		return compare_number(predicate, record + predicate->offset);
	return compare_string(predicate, record, size);
}

bool rs_predicates_pass(const struct rs_predicate *predicates, const void *record, u32 size)
{
	unsigned int next = 0;

	while (next < RS_FILTER_PASSES) {
		if (is_true(&predicates[next], record, size))
			next = predicates[next].if_true;
		else
			next = predicates[next].if_false;
	}
	return next == RS_FILTER_PASSES;
}
