// SPDX-License-Identifier: MIT
/* The input is a line with a filter, and then a record. Both are tried on each sample event. */
#include "../unit/sample_tracepoints.h"
#include "formats/filter.h"
#include "fuzz.h"
#include "model/field_values.h"

/* The module refuses a filter that could loop. */
static void check_jump(const struct tracepoint *tracepoint, size_t from, uint8_t to)
{
	assert(to >= RS_FILTER_PASSES || (to > from && to < tracepoint->predicate_count));
}

static void try_filter(struct tracepoint *tracepoint, const char *filter)
{
	if (filter_compile(tracepoint, filter))
		return;
	assert(tracepoint->predicate_count && tracepoint->predicate_count <= RS_MAX_PREDICATES);
	for (size_t i = 0; i < tracepoint->predicate_count; i++) {
		check_jump(tracepoint, i, tracepoint->filter[i].if_true);
		check_jump(tracepoint, i, tracepoint->filter[i].if_false);
		assert(!tracepoint->filter[i].string[RS_MAX_PATTERN - 1]);
	}
}

static void read_fields(const struct tracepoint *tracepoint, struct text record)
{
	char room[MAX_FIELD_TEXT];

	for (size_t i = 0; i < tracepoint->field_count; i++) {
		const struct event_field *field = &tracepoint->fields[i];

		if (!field_is_number(field))
			assert(field_array_text(field, record, room).size < MAX_FIELD_TEXT);
		else if (field->name_count && field_is_present(field, record))
			field_value_name(field, field_number(field, record), room);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct text record = { (const char *)data, size };
	const struct text line = text_split(&record, '\n');
	char *filter = as_string(data, line.size);
	struct tracepoints tracepoints = { 0 };

	sample_tracepoints_init(&tracepoints);
	for (size_t i = 0; i < tracepoints.count; i++) {
		try_filter(&tracepoints.all[i], filter);
		read_fields(&tracepoints.all[i], text_first(record, RS_MAX_TEXT));
	}
	tracepoints_destroy(&tracepoints);
	free(filter);
	return 0;
}
