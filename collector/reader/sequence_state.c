// SPDX-License-Identifier: MIT
/* Keeps interned data, and decodes the track events that refer to it. */
#include "reader/sequence_state.h"

#include <stdlib.h>

#include "reader/fields.h"
#include "trace.numbers.h"

/* An interned string, with the copy of its bytes that it points to. */
struct stored_string {
	struct interned_string string;
	char bytes[];
};

struct sequence_state *sequence_state_new(void)
{
	struct sequence_state *seq_state = xcalloc(1, sizeof(*seq_state));

	map_init(&seq_state->strings);
	map_init(&seq_state->objects);
	return sequence_state_get(seq_state);
}

void sequence_state_put(struct sequence_state *seq_state)
{
	if (!seq_state)
		return;
	seq_state->refcount--;
	if (seq_state->refcount)
		return;
	map_destroy_and_free(&seq_state->strings);
	map_destroy(&seq_state->objects);
	free(seq_state);
}

/* Each list of InternedData has its own ids, and a field number that fits in a byte. */
static uint64_t key_of(uint32_t list, uint64_t iid)
{
	return iid << 8 | list;
}

struct interned_string sequence_state_string(const struct sequence_state *seq_state, uint32_t list,
					     uint64_t iid)
{
	const struct stored_string *stored =
		map_find(&seq_state->strings, key_of(list, iid))->pointer;

	if (!stored)
		return static_string(STR_NONE);
	return stored->string;
}

static struct text find_text(const struct sequence_state *seq_state, uint32_t list, uint64_t iid)
{
	return sequence_state_string(seq_state, list, iid).text;
}

static void *find_object(const struct sequence_state *seq_state, uint32_t list, uint64_t iid)
{
	return map_find(&seq_state->objects, key_of(list, iid))->pointer;
}

struct callstack *sequence_state_stack(const struct sequence_state *seq_state, uint64_t iid)
{
	return find_object(seq_state, INTERNED_DATA_CALLSTACKS, iid);
}

/* An id keeps its first string, since earlier items may point to that. */
static void add_string(struct sequence_state *seq_state, uint32_t list, uint64_t iid,
		       struct text text)
{
	struct stored_string *stored = map_get(&seq_state->strings, key_of(list, iid),
					       sizeof(*stored) + text.size + 1);

	if (stored->string.text.start)
		return;
	memcpy(stored->bytes, text.start, text.size);
	stored->string.text = (struct text){ stored->bytes, text.size };
	stored->string.id = static_string_find(text);
}

/* Adds an InternedString. The text that shows a callstack has that stack's id, and follows it. */
static void take_string(struct sequence_state *seq_state, uint32_t list, struct text entry,
			const struct stack_source *stacks)
{
	const struct fields fields = fields_of(entry);
	const uint64_t iid = fields.value[INTERNED_STRING_IID];
	struct text text = fields.bytes[INTERNED_STRING_STR];
	char with_lines[MAX_STACK_TEXT];

	if (stacks->shows_lines && list == INTERNED_DATA_DEBUG_ANNOTATION_STRING_VALUES &&
	    sequence_state_stack(seq_state, iid)) {
		callstack_describe(sequence_state_stack(seq_state, iid), true, with_lines,
				   sizeof(with_lines));
		text = text_of(with_lines);
	}
	add_string(seq_state, list, iid, text);
}

/* Returns the struct image for a Mapping message. */
static void *read_mapping(const struct sequence_state *seq_state, struct text entry,
			  struct stack_source *stacks)
{
	const struct fields fields = fields_of(entry);
	const struct text name = find_text(seq_state, INTERNED_DATA_MAPPING_PATHS,
					   fields.value[MAPPING_PATH_STRING_IDS]);
	const bool is_file = name.start[0] != '[' && strcmp(name.start, KERNEL_IMAGE) != 0 &&
			     strcmp(name.start, NO_IMAGE) != 0;
	/* Perfetto's paths lack their leading slash. */
	char *path = xasprintf("%s%.4095s", is_file ? "/" : "", name.start);
	const struct image like = {
		.build_id = build_id_of(find_text(seq_state, INTERNED_DATA_BUILD_IDS,
						  fields.value[MAPPING_BUILD_ID])),
		.has_bias = fields_have(&fields, MAPPING_LOAD_BIAS),
		.bias = fields.value[MAPPING_LOAD_BIAS],
		.offset = fields.value[MAPPING_EXACT_OFFSET],
	};
	struct image *image = callstacks_image(&stacks->store, &like, text_of(path));

	free(path);
	return image;
}

/* Gives @frame the source lines that `ringside symbolize` has put in its Frame message. */
static void add_source_lines(struct frame *frame, struct text entry)
{
	for_each_field(field, entry) {
		struct fields line;

		if (field.number != FRAME_LINES)
			continue;
		line = fields_of(field.bytes);
		frame_add_line(frame, line.bytes[LINE_FUNCTION_NAME],
			       line.bytes[LINE_SOURCE_FILE_NAME],
			       (uint32_t)line.value[LINE_LINE_NUMBER]);
	}
}

/* Returns the struct frame for a Frame message, or NULL if it lacks a mapping or a name. */
static void *read_frame(const struct sequence_state *seq_state, struct text entry,
			struct stack_source *stacks)
{
	const struct fields fields = fields_of(entry);
	const struct text name = find_text(seq_state, INTERNED_DATA_FUNCTION_NAMES,
					   fields.value[FRAME_FUNCTION_NAME_ID]);
	struct image *image = find_object(seq_state, INTERNED_DATA_MAPPINGS,
					  fields.value[FRAME_MAPPING_ID]);
	struct frame *frame;

	if (!image || !name.size)
		return NULL;
	frame = callstacks_frame(&stacks->store, image, fields.value[FRAME_REL_PC], name);
	if (!frame->line_count)
		add_source_lines(frame, entry);
	if (stacks->replace_frame)
		return stacks->replace_frame(stacks->context, &stacks->store, frame);
	return frame;
}

/* Returns the struct callstack for a Callstack message, or NULL if it has no frames. */
static void *read_callstack(const struct sequence_state *seq_state, struct text entry,
			    struct stack_source *stacks)
{
	struct frame *frames[MAX_FRAMES];
	size_t count = 0;

	for_each_field(field, entry) {
		struct frame *frame;

		if (field.number != CALLSTACK_FRAME_IDS || count == MAX_FRAMES)
			continue;
		frame = find_object(seq_state, INTERNED_DATA_FRAMES, field.value);
		if (!frame)
			frame = callstacks_plain_frame(&stacks->store, NO_IMAGE, FRAME_UNKNOWN);
		frames[count++] = frame;
	}
	if (!count)
		return NULL;
	return callstacks_stack(&stacks->store, frames, count);
}

typedef void *object_reader(const struct sequence_state *seq_state, struct text entry,
			    struct stack_source *stacks);

/* Adds the entries of one @list of an InternedData message. */
static void add_objects(struct sequence_state *seq_state, struct text interned_data, uint32_t list,
			object_reader *read_object, struct stack_source *stacks)
{
	for_each_field(field, interned_data) {
		uint64_t iid;
		void *object;

		if (field.number != list)
			continue;
		object = read_object(seq_state, field.bytes, stacks);
		/* Every kind of entry has its id in the same field. */
		iid = fields_of(field.bytes).value[INTERNED_STRING_IID];
		if (object)
			map_insert(&seq_state->objects, key_of(list, iid))->pointer = object;
	}
}

/* Returns whether InternedData's field @list holds strings. We use none past the string values. */
static bool is_string_list(uint32_t list)
{
	return list <= INTERNED_DATA_DEBUG_ANNOTATION_STRING_VALUES &&
	       list != INTERNED_DATA_MAPPINGS && list != INTERNED_DATA_FRAMES &&
	       list != INTERNED_DATA_CALLSTACKS;
}

void sequence_state_add(struct sequence_state *seq_state, struct text interned_data,
			struct stack_source *stacks)
{
	/* Each step refers to the ones before it, whatever their order in the message. */
	for_each_field(field, interned_data)
		if (is_string_list(field.number))
			take_string(seq_state, field.number, field.bytes, stacks);
	add_objects(seq_state, interned_data, INTERNED_DATA_MAPPINGS, read_mapping, stacks);
	add_objects(seq_state, interned_data, INTERNED_DATA_FRAMES, read_frame, stacks);
	add_objects(seq_state, interned_data, INTERNED_DATA_CALLSTACKS, read_callstack, stacks);
}

/* Returns the type of the number in DebugAnnotation's field @number. */
static enum value_type numeric_type(uint32_t number)
{
	switch (number) {
	case DEBUG_ANNOTATION_BOOL_VALUE:
		return VALUE_BOOL;
	case DEBUG_ANNOTATION_UINT_VALUE:
		return VALUE_UINT;
	case DEBUG_ANNOTATION_POINTER_VALUE:
		return VALUE_HEX;
	case DEBUG_ANNOTATION_DOUBLE_VALUE:
		return VALUE_DOUBLE;
	default:
		return VALUE_INT;
	}
}

static struct annotation decode_annotation(const struct sequence_state *seq_state,
					   struct text message)
{
	struct annotation annotation = { .name.text.start = "", .value.text.start = "" };

	for_each_field(field, message) {
		switch (field.number) {
		case DEBUG_ANNOTATION_NAME_IID:
			annotation.name = sequence_state_string(
				seq_state, INTERNED_DATA_DEBUG_ANNOTATION_NAMES, field.value);
			break;
		case DEBUG_ANNOTATION_STRING_VALUE:
			annotation.kind = VALUE_STRING;
			annotation.value.text = field.bytes;
			break;
		case DEBUG_ANNOTATION_STRING_VALUE_IID:
			annotation.kind = VALUE_STRING;
			annotation.value = sequence_state_string(
				seq_state, INTERNED_DATA_DEBUG_ANNOTATION_STRING_VALUES,
				field.value);
			/* The writer gives a callstack and the text that shows it the same id. */
			annotation.stack = sequence_state_stack(seq_state, field.value);
			break;
		default:
			annotation.kind = numeric_type(field.number);
			/* A double's bits reach ->real through the union. */
			annotation.number = (int64_t)field.value;
		}
	}
	return annotation;
}

void sequence_state_decode(const struct sequence_state *seq_state, struct text event,
			   struct track_event *te)
{
	struct interned_string category;

	for_each_field(field, event) {
		switch (field.number) {
		case TRACK_EVENT_NAME_IID:
			if (!te->name.text.size)
				te->name = sequence_state_string(
					seq_state, INTERNED_DATA_EVENT_NAMES, field.value);
			break;
		case TRACK_EVENT_NAME:
			if (!te->name.text.size)
				te->name = (struct interned_string){ field.bytes, STR_NONE };
			break;
		case TRACK_EVENT_CATEGORY_IIDS:
			category = sequence_state_string(seq_state, INTERNED_DATA_EVENT_CATEGORIES,
							 field.value);
			te->category = category.id;
			break;
		case TRACK_EVENT_DEBUG_ANNOTATIONS:
			track_event_add(te, decode_annotation(seq_state, field.bytes));
			break;
		case TRACK_EVENT_COUNTER_VALUE:
		case TRACK_EVENT_EXTRA_COUNTER_VALUES:
			te->value.kind = VALUE_INT;
			te->value.number = (int64_t)field.value;
			break;
		case TRACK_EVENT_DOUBLE_COUNTER_VALUE:
			te->value.kind = VALUE_DOUBLE;
			te->value.number = (int64_t)field.value;
			break;
		case TRACK_EVENT_CALLSTACK_IID:
			te->callstack = sequence_state_stack(seq_state, field.value);
			break;
		case TRACK_EVENT_CALLSTACK_WEIGHT:
			memcpy(&te->weight, &field.value, sizeof(te->weight));
			break;
		case TRACK_EVENT_FLOW_IDS:
		case TRACK_EVENT_TERMINATING_FLOW_IDS:
			te->has_flow = true;
			te->ends_flow = field.number == TRACK_EVENT_TERMINATING_FLOW_IDS;
			te->flow = field.value;
			break;
		default:
			break;
		}
	}
}
