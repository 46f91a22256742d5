// SPDX-License-Identifier: MIT
/* Tells each field's kind by its type. print_format.c then refines that. */
#include "formats/format.h"

#include <stdlib.h>

void format_add_strings(struct tracepoints *tracepoints, struct text text)
{
	if (!tracepoints->strings.entries)
		map_init(&tracepoints->strings);
	while (text.size) {
		/* Each line is: 0xADDRESS : "STRING" */
		struct text line = text_split(&text, '\n');
		const uint64_t address = strtoull(line.start, NULL, 16);
		struct map_entry *entry;

		text_split(&line, '"');
		if (!address || !line.size)
			continue;
		entry = map_insert(&tracepoints->strings, address);
		if (!entry->pointer)
			entry->pointer = xasprintf("%.*s", (int)line.size - 1, line.start);
	}
}

#if WITH_TRACEEVENT
#include <event-parse.h>
#include <sys/utsname.h>

#include "formats/print_format.h"

/* Kernel addresses begin with 0xff. A u64 is more often a hash, so it must match more closely. */
#define ADDRESS_BITS_OF_LONG (UINT64_MAX << 56)
#define ADDRESS_BITS_OF_U64 (UINT64_MAX << 48)

static bool is_size_of_number(size_t size)
{
	return size == 1 || size == 2 || size == 4 || size == 8;
}

/* Returns the size of an element of a dynamic array, which the format gives only by its @type. */
static uint8_t size_of_element(const char *type, const struct tep_event *event)
{
	if (strstr(type, "64") || strstr(type, "long long"))
		return sizeof(uint64_t);
	if (strstr(type, "long") || strchr(type, '*'))
		return (uint8_t)tep_get_long_size(event->tep);
	if (strstr(type, "32") || strstr(type, " int[") || strstr(type, " unsigned["))
		return sizeof(uint32_t);
	if (strstr(type, "16") || strstr(type, "short"))
		return sizeof(uint16_t);
	return 1;
}

static void describe_array(struct event_field *field, const struct tep_format_field *from)
{
	size_t size = from->elementsize;

	if (field->place != RS_FIELD_FIXED || !is_size_of_number(size))
		size = size_of_element(from->type, from->event);
	field->element_size = (uint8_t)size;
	if (strstr(from->type, "cpumask_t"))
		field->kind = FIELD_BITMASK;
	else if (size > 1)
		field->kind = FIELD_ARRAY;
	else if (strstr(from->type, "char") && !strstr(from->type, "unsigned"))
		field->kind = FIELD_STRING;
	else
		field->kind = FIELD_BYTES;
}

static void describe_field(struct event_field *field, const struct tep_format_field *from)
{
	*field = (struct event_field){
		.name = xasprintf("%s", from->name),
		.type = xasprintf("%s", from->type),
		.offset = (uint16_t)from->offset,
		.size = (uint16_t)from->size,
		.element_size = (uint8_t)from->size,
		.is_signed = from->flags & TEP_FIELD_IS_SIGNED,
	};
	if (!strncmp(from->type, "__data_loc", strlen("__data_loc")))
		field->place = RS_FIELD_DATA_LOC;
	if (!strncmp(from->type, "__rel_loc", strlen("__rel_loc")))
		field->place = RS_FIELD_REL_LOC;

	if (field->place != RS_FIELD_FIXED || (from->flags & TEP_FIELD_IS_ARRAY) ||
	    !is_size_of_number(field->size))
		describe_array(field, from);
	else if (from->flags & TEP_FIELD_IS_POINTER)
		field->kind = FIELD_POINTER;
	/* An array of no stated size, such as the text of a print, is the rest of the record. */
	if (!field->size) {
		field->size = RS_MAX_TEXT;
		field->runs_to_end = true;
	}

	if (field->element_size != sizeof(uint64_t) || field->is_signed)
		return;
	field->address_bits = ADDRESS_BITS_OF_U64;
	if (strchr(from->type, '*') ||
	    (strstr(from->type, "long") && !strstr(from->type, "long long")))
		field->address_bits = ADDRESS_BITS_OF_LONG;
}

static bool is_usable(const struct tep_format_field *field)
{
	const bool is_dynamic = strstr(field->type, "_loc ");

	return field->offset >= (int)RS_COMMON_FIELDS_SIZE && field->offset <= INT16_MAX &&
	       field->size >= 0 && field->size <= INT16_MAX &&
	       (!is_dynamic || field->size == sizeof(uint32_t));
}

void format_describe(struct tracepoint *tracepoint, const struct tep_event *event)
{
	const size_t most = MIN((size_t)event->format.nr_fields, MAX_EVENT_FIELDS);

	*tracepoint = (struct tracepoint){
		.name = xasprintf("%s:%s", event->system, event->name),
		.id = (uint32_t)event->id,
		.fields = xcalloc(most, sizeof(*tracepoint->fields)),
	};
	for (const struct tep_format_field *field = event->format.fields;
	     field && tracepoint->field_count < most; field = field->next)
		if (is_usable(field))
			describe_field(&tracepoint->fields[tracepoint->field_count++], field);
	print_format_apply(tracepoint, event);
}

/* A 32-bit collector may run on a 64-bit kernel. */
static int kernel_long_size(void)
{
	struct utsname system;

	uname(&system);
	if (sizeof(long) == sizeof(uint64_t) || strstr(system.machine, "64"))
		return sizeof(uint64_t);
	return sizeof(uint32_t);
}

bool format_parse(struct tracepoint *tracepoint, const char *system, struct text text)
{
	struct tep_handle *tep = tep_alloc();
	struct tep_event *event = NULL;
	bool has_fields;

	if (!tep)
		out_of_memory();
	tep_set_long_size(tep, kernel_long_size());
	tep_parse_format(tep, &event, text.start, text.size, system);
	/* An event whose print format is beyond the library still has its fields. */
	has_fields = event && event->format.nr_common && event->print_fmt.format;
	if (has_fields)
		format_describe(tracepoint, event);
	tep_free(tep);
	return has_fields;
}
#else
bool format_parse(struct tracepoint *tracepoint, const char *system, struct text text)
{
	return false;
}
#endif
