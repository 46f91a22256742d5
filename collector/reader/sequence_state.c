// SPDX-License-Identifier: MIT
#include "reader/sequence_state.h"

#include <stdlib.h>

#include "perfetto/numbers.h"
#include "reader/fields.h"

/* Field numbers in proto/trace.proto. */
enum { MAPPING_BUILD_ID = 2, MAPPING_BIAS = 6, MAPPING_PATH, MAPPING_OFFSET };
enum { LINE_FUNCTION = 1, LINE_FILE, LINE_NUMBER };

struct kept_text {
	struct label label;
	char text[];
};

struct dictionary *dictionary_new(void)
{
	struct dictionary *dictionary = allocate(1, sizeof(*dictionary));

	map_init(&dictionary->texts);
	map_init(&dictionary->objects);
	return dictionary_get(dictionary);
}

void dictionary_put(struct dictionary *dictionary)
{
	if (!dictionary || --dictionary->users)
		return;
	map_destroy_and_free(&dictionary->texts);
	map_destroy(&dictionary->objects);
	free(dictionary);
}

static uint64_t key_of(uint32_t kind, uint64_t id)
{
	return id << 8 | kind;
}

struct label dictionary_label(const struct dictionary *dictionary, uint32_t kind, uint64_t id)
{
	const struct kept_text *kept = map_find(&dictionary->texts, key_of(kind, id))->pointer;

	return kept ? kept->label : label_of_word(WORD_NONE);
}

static void *object_of(const struct dictionary *dictionary, uint32_t kind, uint64_t id)
{
	return map_find(&dictionary->objects, key_of(kind, id))->pointer;
}

struct callstack *dictionary_stack(const struct dictionary *dictionary, uint64_t id)
{
	return object_of(dictionary, INTERNED_CALLSTACKS, id);
}

/* The first one stands: what has been read may point to it. */
static void learn_text(struct dictionary *dictionary, uint32_t kind, struct text entry)
{
	const struct fields fields = fields_of(entry);
	const struct text text = fields.bytes[ENTRY_TEXT];
	struct kept_text *kept = map_get(&dictionary->texts, key_of(kind, fields.value[ENTRY_ID]),
					 sizeof(*kept) + text.size + 1);

	if (!kept->label.text.start)
		kept->label = (struct label){
			{ memcpy(kept->text, text.start, text.size), text.size }, word_of(text)
		};
}

static void *read_image(const struct dictionary *dictionary, struct text entry,
			struct stack_source *stacks)
{
	const struct fields fields = fields_of(entry);
	const char *name =
		dictionary_label(dictionary, INTERNED_PATHS, fields.value[MAPPING_PATH]).text.start;
	const bool is_file = name[0] != '[' && strcmp(name, KERNEL_IMAGE) != 0 &&
			     strcmp(name, NO_IMAGE) != 0;
	char *path = format_text("%s%.4095s", is_file ? "/" : "", name);
	const struct image like = {
		.build_id = build_id_of(dictionary_label(dictionary, INTERNED_BUILD_IDS,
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

static void *read_frame(const struct dictionary *dictionary, struct text entry,
			struct stack_source *stacks)
{
	const struct fields fields = fields_of(entry);
	const struct text name =
		dictionary_label(dictionary, INTERNED_FUNCTIONS, fields.value[FRAME_NAME]).text;
	struct image *image = object_of(dictionary, INTERNED_MAPPINGS, fields.value[FRAME_MAPPING]);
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

static void *read_callstack(const struct dictionary *dictionary, struct text entry,
			    struct stack_source *stacks)
{
	struct frame *frames[MAX_FRAMES];
	size_t count = 0;

	for_each_field(field, entry) {
		struct frame *frame = object_of(dictionary, INTERNED_FRAMES, field.value);

		if (field.number == CALLSTACK_FRAME && count < MAX_FRAMES)
			frames[count++] = frame ? frame :
						  callstacks_plain_frame(&stacks->store, NO_IMAGE,
									 FRAME_UNKNOWN);
	}
	return count ? callstacks_stack(&stacks->store, frames, count) : NULL;
}

void dictionary_learn(struct dictionary *dictionary, struct text interned_data,
		      struct stack_source *stacks)
{
	/* Each needs those before it, which may lie after it in the message. */
	static const struct {
		uint32_t kind;
		void *(*read)(const struct dictionary *dictionary, struct text entry,
			      struct stack_source *stacks);
	} objects[] = {
		{ INTERNED_MAPPINGS, read_image },
		{ INTERNED_FRAMES, read_frame },
		{ INTERNED_CALLSTACKS, read_callstack },
	};

	for_each_field(field, interned_data)
		if (field.number <= INTERNED_VALUES && field.number != INTERNED_MAPPINGS &&
		    field.number != INTERNED_FRAMES && field.number != INTERNED_CALLSTACKS)
			learn_text(dictionary, field.number, field.bytes);
	for (size_t i = 0; i < ARRAY_SIZE(objects); i++) {
		for_each_field(field, interned_data) {
			void *object = field.number == objects[i].kind ?
					       objects[i].read(dictionary, field.bytes, stacks) :
					       NULL;

			if (object)
				map_insert(&dictionary->objects,
					   key_of(field.number,
						  fields_of(field.bytes).value[ENTRY_ID]))
					->pointer = object;
		}
	}
}

static struct note read_note(const struct dictionary *dictionary, struct text annotation)
{
	struct note note = { .name.text.start = "", .value.text.start = "" };

	for_each_field(field, annotation) {
		switch (field.number) {
		case ANNOTATION_NAME:
			note.name = dictionary_label(dictionary, INTERNED_KEYS, field.value);
			break;
		case ANNOTATION_STRING:
			note.kind = NOTE_TEXT;
			note.value.text = field.bytes;
			break;
		case ANNOTATION_INTERNED:
			note.kind = NOTE_TEXT;
			note.value = dictionary_label(dictionary, INTERNED_VALUES, field.value);
			note.stack = dictionary_stack(dictionary, field.value);
			break;
		default:
			note.kind = field.number == ANNOTATION_BOOL ? NOTE_FLAG :
				    field.number == ANNOTATION_UINT ? NOTE_UNSIGNED :
				    field.number == ANNOTATION_REAL ? NOTE_REAL :
								      NOTE_NUMBER;
			note.number = (int64_t)field.value;
		}
	}
	return note;
}

void dictionary_read(const struct dictionary *dictionary, struct text event, struct remark *remark)
{
	for_each_field(field, event) {
		switch (field.number) {
		case EVENT_NAME:
			if (!remark->name.text.size)
				remark->name = dictionary_label(dictionary, INTERNED_NAMES,
								field.value);
			break;
		case EVENT_OWN_NAME:
			if (!remark->name.text.size)
				remark->name = (struct label){ field.bytes, WORD_NONE };
			break;
		case EVENT_CATEGORY:
			remark->category =
				dictionary_label(dictionary, INTERNED_CATEGORIES, field.value).word;
			break;
		case EVENT_ANNOTATION:
			remark_add(remark, read_note(dictionary, field.bytes));
			break;
		case EVENT_COUNT:
		case EVENT_EXTRA_COUNT:
		case EVENT_REAL:
			remark->value.kind = field.number == EVENT_REAL ? NOTE_REAL : NOTE_NUMBER;
			remark->value.number = (int64_t)field.value;
			break;
		case EVENT_FLOW:
		case EVENT_LAST_OF_FLOW:
			remark->has_flow = true;
			remark->ends_flow = field.number == EVENT_LAST_OF_FLOW;
			remark->flow = field.value;
			break;
		default:
			break;
		}
	}
}
