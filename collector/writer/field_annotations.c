// SPDX-License-Identifier: MIT
#include "writer/field_annotations.h"

#include <inttypes.h>
#include <stdio.h>

/* Returns what a number stands for, or NULL if it has no name. */
static const char *name_of(struct writer *writer, const struct event_field *field, uint64_t number,
			   char room[MAX_FIELD_TEXT])
{
	const struct map *strings = &writer->info.tracepoints->strings;

	if (field->name_count)
		return field_value_name(field, number, room);
	if (field->kind == FIELD_FUNCTION && number)
		return functions_at(&writer->functions, number)->name;
	if (field->kind == FIELD_STRING_POINTER && strings->entries)
		return map_find(strings, number)->pointer;
	return NULL;
}

/* Perfetto's engine in a browser keeps only 32 bits of a pointer_value. */
static struct shown_value in_hex(uint64_t number)
{
	if (number > UINT32_MAX)
		return (struct shown_value){ DEBUG_ANNOTATION_UINT_VALUE, number };
	return (struct shown_value){ DEBUG_ANNOTATION_POINTER_VALUE, number };
}

static struct shown_value show_number(const struct writer *writer, const struct event_field *field,
				      uint64_t number)
{
	const bool is_pointer = field->kind >= FIELD_POINTER && field->kind <= FIELD_STRING_POINTER;

	if ((is_pointer && number) || field_looks_like_address(field, number))
		return in_hex(opaque_id(&writer->opaque_key, number));
	if (is_pointer || field->kind == FIELD_HEX || (!field->is_signed && number > INT64_MAX))
		return in_hex(number);
	return (struct shown_value){ DEBUG_ANNOTATION_INT_VALUE, number };
}

static NOINLINE struct shown_value show_afresh(struct writer *writer, uint64_t time,
					       const struct event_field *field, struct text record)
{
	char room[MAX_FIELD_TEXT];
	struct text text;

	if (!field_is_number(field)) {
		text = field_array_text(field, record, room);
	} else if (!field_is_present(field, record)) {
		return (struct shown_value){ 0 };
	} else {
		const uint64_t number = field_number(field, record);
		const char *name = name_of(writer, field, number, room);

		if (!name)
			return show_number(writer, field, number);
		text = text_of(name);
	}
	return (struct shown_value){ DEBUG_ANNOTATION_STRING_VALUE_IID,
				     tracks_intern(&writer->tracks, time, INTERNED_VALUE, text) };
}

static NOINLINE struct shown_value fill(struct writer *writer, struct shown_entry *entry,
					uint64_t time, struct text record)
{
	entry->value = show_afresh(writer, time, entry->field, record);
	return entry->value;
}

/* @low, @high and @size together must tell all values of @field apart. */
static ALWAYS_INLINE struct shown_value show_cached(struct writer *writer,
						    struct shown_cache *cache, uint64_t time,
						    const struct event_field *field,
						    struct text record, uint64_t low, uint64_t high,
						    uint32_t size)
{
	const uint32_t generation = writer->tracks.generation;
	const uint64_t hash = ((low + (uintptr_t)field) * HASH_MULTIPLIER + high) * HASH_MULTIPLIER;
	struct shown_entry *entry = &cache->entries[hash >> (64 - SHOWN_CACHE_BITS)];

	if (likely(entry->field == field && entry->low == low && entry->high == high &&
		   entry->size == size && entry->generation == generation))
		return entry->value;
	*entry = (struct shown_entry){ field, low, high, size, generation, { 0 } };
	return fill(writer, entry, time, record);
}

static ALWAYS_INLINE struct shown_value show_named_number(struct writer *writer,
							  struct shown_cache *cache, uint64_t time,
							  const struct event_field *field,
							  struct text record)
{
	/* An address passes to another function when a module is unloaded. */
	if (field->kind == FIELD_FUNCTION || !field_is_present(field, record))
		return show_afresh(writer, time, field, record);
	return show_cached(writer, cache, time, field, record, field_number(field, record), 0, 0);
}

static ALWAYS_INLINE struct shown_value show_array(struct writer *writer, struct shown_cache *cache,
						   uint64_t time, const struct event_field *field,
						   struct text record)
{
	bool is_cut;
	const struct text bytes = field_bytes(field, record, &is_cut);
	uint64_t low = 0, high = 0;
	size_t half;

	if (is_cut || bytes.size > 2 * sizeof(uint64_t))
		return show_afresh(writer, time, field, record);
	/* The first bytes and the last ones, which may overlap, cover them all. */
	for (half = sizeof(uint64_t); half > bytes.size;)
		half /= 2;
	if (half) {
		low = read_number(bytes.start, half, false);
		high = read_number(bytes.start + bytes.size - half, half, false);
	}
	return show_cached(writer, cache, time, field, record, low, high, (uint32_t)bytes.size);
}

void fields_show(struct writer *writer, struct shown_cache *cache, uint64_t time,
		 const struct tracepoint *tracepoint, struct text record,
		 struct shown_value *values)
{
	const struct event_field *const end = tracepoint->fields + tracepoint->field_count;

	for (const struct event_field *field = tracepoint->fields; field < end; field++, values++) {
		/* Only an unsigned number of 64 bits can be an address, or too large for an int_value. */
		if (likely(field->kind == FIELD_NUMBER && !field->address_bits &&
			   field_is_present(field, record)))
			*values = (struct shown_value){ DEBUG_ANNOTATION_INT_VALUE,
							field_number(field, record) };
		else if (field_is_number(field))
			*values = show_named_number(writer, cache, time, field, record);
		else
			*values = show_array(writer, cache, time, field, record);
	}
}

struct text field_show_as_text(struct writer *writer, const struct event_field *field,
			       struct text record, char room[MAX_FIELD_TEXT])
{
	struct shown_value value;
	const char *name;

	if (!field_is_number(field))
		return field_array_text(field, record, room);
	if (!field_is_present(field, record))
		return text_of(RS_CUT_MARK);
	name = name_of(writer, field, field_number(field, record), room);
	if (name)
		return text_of(name);
	value = show_number(writer, field, field_number(field, record));
	if (value.type == DEBUG_ANNOTATION_INT_VALUE)
		sprintf(room, "%" PRId64, (int64_t)value.number);
	else
		sprintf(room, "0x%" PRIx64, value.number);
	return text_of(room);
}
