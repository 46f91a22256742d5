// SPDX-License-Identifier: MIT
#include "reader/sequence_state.h"

#include <stdlib.h>

#include "perfetto/field_numbers.h"
#include "reader/fields.h"

/* Field numbers in proto/trace.proto. */

struct kept_text {
	struct interned_string label;
	char text[];
};

struct sequence_state *sequence_state_new(void)
{
	struct sequence_state *seq_state = xcalloc(1, sizeof(*seq_state));

	map_init(&seq_state->texts);
	map_init(&seq_state->objects);
	return sequence_state_get(seq_state);
}

void sequence_state_put(struct sequence_state *seq_state)
{
	if (!seq_state || --seq_state->users)
		return;
	map_destroy_and_free(&seq_state->texts);
	map_destroy(&seq_state->objects);
	free(seq_state);
}

static uint64_t key_of(uint32_t kind, uint64_t id)
{
	return id << 8 | kind;
}

struct interned_string sequence_state_string(const struct sequence_state *seq_state, uint32_t kind,
					     uint64_t id)
{
	const struct kept_text *kept = map_find(&seq_state->texts, key_of(kind, id))->pointer;

	return kept ? kept->label : static_string(STR_NONE);
}

static void *object_of(const struct sequence_state *seq_state, uint32_t kind, uint64_t id)
{
	return map_find(&seq_state->objects, key_of(kind, id))->pointer;
}

struct callstack *sequence_state_stack(const struct sequence_state *seq_state, uint64_t id)
{
	return object_of(seq_state, INTERNED_DATA_CALLSTACKS, id);
}

/* The first one stands: what has been read may point to it. */
static void learn_text(struct sequence_state *seq_state, uint32_t kind, struct text entry)
{
	const struct fields fields = fields_of(entry);
	const struct text text = fields.bytes[INTERNED_STRING_STR];
	struct kept_text *kept = map_get(&seq_state->texts,
					 key_of(kind, fields.value[INTERNED_STRING_IID]),
					 sizeof(*kept) + text.size + 1);

	if (!kept->label.text.start)
		kept->label = (struct interned_string){ { memcpy(kept->text, text.start, text.size),
							  text.size },
							static_string_find(text) };
}

static void *read_image(const struct sequence_state *seq_state, struct text entry,
			struct stack_source *stacks)
{
	const struct fields fields = fields_of(entry);
	const char *name = sequence_state_string(seq_state, INTERNED_DATA_MAPPING_PATHS,
						 fields.value[MAPPING_PATH_STRING_IDS])
				   .text.start;
	const bool is_file = name[0] != '[' && strcmp(name, KERNEL_IMAGE) != 0 &&
			     strcmp(name, NO_IMAGE) != 0;
	char *path = xasprintf("%s%.4095s", is_file ? "/" : "", name);
	const struct image like = {
		.build_id = build_id_of(sequence_state_string(seq_state, INTERNED_DATA_BUILD_IDS,
							      fields.value[MAPPING_BUILD_ID])
						.text),
		.has_bias = fields_have(&fields, MAPPING_LOAD_BIAS),
		.bias = fields.value[MAPPING_LOAD_BIAS],
		.offset = fields.value[MAPPING_EXACT_OFFSET],
	};
	struct image *image = callstacks_image(&stacks->store, &like, text_of(path));

	free(path);
	return image;
}

static void *read_frame(const struct sequence_state *seq_state, struct text entry,
			struct stack_source *stacks)
{
	const struct fields fields = fields_of(entry);
	const struct text name = sequence_state_string(seq_state, INTERNED_DATA_FUNCTION_NAMES,
						       fields.value[FRAME_FUNCTION_NAME_ID])
					 .text;
	struct image *image = object_of(seq_state, INTERNED_DATA_MAPPINGS,
					fields.value[FRAME_MAPPING_ID]);
	struct frame *frame;

	if (!image || !name.size)
		return NULL;
	frame = callstacks_frame(&stacks->store, image, fields.value[FRAME_REL_PC], name);
	if (!frame->line_count) {
		for_each_field(field, entry) {
			const struct fields line = fields_of(field.bytes);

			if (field.number == FRAME_LINES)
				frame_add_line(frame, line.bytes[LINE_FUNCTION_NAME],
					       line.bytes[LINE_SOURCE_FILE_NAME],
					       (uint32_t)line.value[LINE_LINE_NUMBER]);
		}
	}
	return stacks->improve ? stacks->improve(stacks->context, &stacks->store, frame) : frame;
}

static void *read_callstack(const struct sequence_state *seq_state, struct text entry,
			    struct stack_source *stacks)
{
	struct frame *frames[MAX_FRAMES];
	size_t count = 0;

	for_each_field(field, entry) {
		struct frame *frame = object_of(seq_state, INTERNED_DATA_FRAMES, field.value);

		if (field.number == CALLSTACK_FRAME_IDS && count < MAX_FRAMES)
			frames[count++] = frame ? frame :
						  callstacks_plain_frame(&stacks->store, NO_IMAGE,
									 FRAME_UNKNOWN);
	}
	return count ? callstacks_stack(&stacks->store, frames, count) : NULL;
}

void sequence_state_learn(struct sequence_state *seq_state, struct text interned_data,
			  struct stack_source *stacks)
{
	/* Each needs those before it, which may lie after it in the message. */
	static const struct {
		uint32_t kind;
		void *(*read)(const struct sequence_state *seq_state, struct text entry,
			      struct stack_source *stacks);
	} objects[] = {
		{ INTERNED_DATA_MAPPINGS, read_image },
		{ INTERNED_DATA_FRAMES, read_frame },
		{ INTERNED_DATA_CALLSTACKS, read_callstack },
	};

	for_each_field(field, interned_data)
		if (field.number <= INTERNED_DATA_DEBUG_ANNOTATION_STRING_VALUES &&
		    field.number != INTERNED_DATA_MAPPINGS &&
		    field.number != INTERNED_DATA_FRAMES &&
		    field.number != INTERNED_DATA_CALLSTACKS)
			learn_text(seq_state, field.number, field.bytes);
	for (size_t i = 0; i < ARRAY_SIZE(objects); i++) {
		for_each_field(field, interned_data) {
			void *object = field.number == objects[i].kind ?
					       objects[i].read(seq_state, field.bytes, stacks) :
					       NULL;

			if (object)
				map_insert(
					&seq_state->objects,
					key_of(field.number,
					       fields_of(field.bytes).value[INTERNED_STRING_IID]))
					->pointer = object;
		}
	}
}

static struct annotation read_annotation(const struct sequence_state *seq_state,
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
			annotation.stack = sequence_state_stack(seq_state, field.value);
			break;
		default:
			annotation.kind =
				field.number == DEBUG_ANNOTATION_BOOL_VALUE   ? VALUE_BOOL :
				field.number == DEBUG_ANNOTATION_UINT_VALUE   ? VALUE_UINT :
				field.number == DEBUG_ANNOTATION_DOUBLE_VALUE ? VALUE_DOUBLE :
										VALUE_INT;
			annotation.number = (int64_t)field.value;
		}
	}
	return annotation;
}

void sequence_state_read(const struct sequence_state *seq_state, struct text event,
			 struct track_event *te)
{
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
			te->category = sequence_state_string(seq_state,
							     INTERNED_DATA_EVENT_CATEGORIES,
							     field.value)
					       .id;
			break;
		case TRACK_EVENT_DEBUG_ANNOTATIONS:
			track_event_add(te, read_annotation(seq_state, field.bytes));
			break;
		case TRACK_EVENT_COUNTER_VALUE:
		case TRACK_EVENT_EXTRA_COUNTER_VALUES:
		case TRACK_EVENT_DOUBLE_COUNTER_VALUE:
			te->value.kind = field.number == TRACK_EVENT_DOUBLE_COUNTER_VALUE ?
						 VALUE_DOUBLE :
						 VALUE_INT;
			te->value.number = (int64_t)field.value;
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
