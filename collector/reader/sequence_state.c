// SPDX-License-Identifier: MIT
#include "reader/sequence_state.h"

#include <stdlib.h>

#include "perfetto/numbers.h"
#include "reader/fields.h"

/* Field numbers in proto/trace.proto. */
enum { MAPPING_BUILD_ID = 2, MAPPING_BIAS = 6, MAPPING_PATH, MAPPING_OFFSET };
enum { LINE_FUNCTION = 1, LINE_FILE, LINE_NUMBER };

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
	return object_of(seq_state, INTERNED_CALLSTACKS, id);
}

/* The first one stands: what has been read may point to it. */
static void learn_text(struct sequence_state *seq_state, uint32_t kind, struct text entry)
{
	const struct fields fields = fields_of(entry);
	const struct text text = fields.bytes[ENTRY_TEXT];
	struct kept_text *kept = map_get(&seq_state->texts, key_of(kind, fields.value[ENTRY_ID]),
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
	const char *name = sequence_state_string(seq_state, INTERNED_PATHS,
						 fields.value[MAPPING_PATH])
				   .text.start;
	const bool is_file = name[0] != '[' && strcmp(name, KERNEL_IMAGE) != 0 &&
			     strcmp(name, NO_IMAGE) != 0;
	char *path = xasprintf("%s%.4095s", is_file ? "/" : "", name);
	const struct image like = {
		.build_id = build_id_of(sequence_state_string(seq_state, INTERNED_BUILD_IDS,
							      fields.value[MAPPING_BUILD_ID])
						.text),
		.has_bias = fields_have(&fields, MAPPING_BIAS),
		.bias = fields.value[MAPPING_BIAS],
		.offset = fields.value[MAPPING_OFFSET],
	};
	struct image *image = callstacks_image(&stacks->store, &like, text_of(path));

	free(path);
	return image;
}

static void *read_frame(const struct sequence_state *seq_state, struct text entry,
			struct stack_source *stacks)
{
	const struct fields fields = fields_of(entry);
	const struct text name =
		sequence_state_string(seq_state, INTERNED_FUNCTIONS, fields.value[FRAME_NAME]).text;
	struct image *image = object_of(seq_state, INTERNED_MAPPINGS, fields.value[FRAME_MAPPING]);
	struct frame *frame;

	if (!image || !name.size)
		return NULL;
	frame = callstacks_frame(&stacks->store, image, fields.value[FRAME_ADDRESS], name);
	if (!frame->line_count) {
		for_each_field(field, entry) {
			const struct fields line = fields_of(field.bytes);

			if (field.number == FRAME_LINES)
				frame_add_line(frame, line.bytes[LINE_FUNCTION],
					       line.bytes[LINE_FILE],
					       (uint32_t)line.value[LINE_NUMBER]);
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
		struct frame *frame = object_of(seq_state, INTERNED_FRAMES, field.value);

		if (field.number == CALLSTACK_FRAME && count < MAX_FRAMES)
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
		{ INTERNED_MAPPINGS, read_image },
		{ INTERNED_FRAMES, read_frame },
		{ INTERNED_CALLSTACKS, read_callstack },
	};

	for_each_field(field, interned_data)
		if (field.number <= INTERNED_VALUES && field.number != INTERNED_MAPPINGS &&
		    field.number != INTERNED_FRAMES && field.number != INTERNED_CALLSTACKS)
			learn_text(seq_state, field.number, field.bytes);
	for (size_t i = 0; i < ARRAY_SIZE(objects); i++) {
		for_each_field(field, interned_data) {
			void *object = field.number == objects[i].kind ?
					       objects[i].read(seq_state, field.bytes, stacks) :
					       NULL;

			if (object)
				map_insert(&seq_state->objects,
					   key_of(field.number,
						  fields_of(field.bytes).value[ENTRY_ID]))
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
		case ANNOTATION_NAME:
			annotation.name = sequence_state_string(seq_state, INTERNED_KEYS,
								field.value);
			break;
		case ANNOTATION_STRING:
			annotation.kind = VALUE_STRING;
			annotation.value.text = field.bytes;
			break;
		case ANNOTATION_INTERNED:
			annotation.kind = VALUE_STRING;
			annotation.value = sequence_state_string(seq_state, INTERNED_VALUES,
								 field.value);
			annotation.stack = sequence_state_stack(seq_state, field.value);
			break;
		default:
			annotation.kind = field.number == ANNOTATION_BOOL ? VALUE_BOOL :
					  field.number == ANNOTATION_UINT ? VALUE_UINT :
					  field.number == ANNOTATION_REAL ? VALUE_DOUBLE :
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
		case EVENT_NAME:
			if (!te->name.text.size)
				te->name = sequence_state_string(seq_state, INTERNED_NAMES,
								 field.value);
			break;
		case EVENT_OWN_NAME:
			if (!te->name.text.size)
				te->name = (struct interned_string){ field.bytes, STR_NONE };
			break;
		case EVENT_CATEGORY:
			te->category = sequence_state_string(seq_state, INTERNED_CATEGORIES,
							     field.value)
					       .id;
			break;
		case EVENT_ANNOTATION:
			track_event_add(te, read_annotation(seq_state, field.bytes));
			break;
		case EVENT_COUNT:
		case EVENT_EXTRA_COUNT:
		case EVENT_REAL:
			te->value.kind = field.number == EVENT_REAL ? VALUE_DOUBLE : VALUE_INT;
			te->value.number = (int64_t)field.value;
			break;
		case EVENT_FLOW:
		case EVENT_LAST_OF_FLOW:
			te->has_flow = true;
			te->ends_flow = field.number == EVENT_LAST_OF_FLOW;
			te->flow = field.value;
			break;
		default:
			break;
		}
	}
}
