// SPDX-License-Identifier: MIT
#include "perfetto/frames.h"

#include "perfetto/wire.h"

enum { MODE_KERNEL = 1, MODE_USER };

#define SAMPLE_ROOM 96
#define MAX_STACK_TEXT 2000
#define MAX_SOURCE_LINE ((size_t)2 * MAX_FRAME_NAME + 32)

/* Returns false if it has an id already. */
static bool give_id(const struct tracks *tracks, struct interned_id *interned, uint32_t *last)
{
	if (interned->generation == tracks->generation)
		return false;
	*interned = (struct interned_id){ ++*last, tracks->generation };
	return true;
}

static ProtobufCBinaryData binary_of(struct build_id *id)
{
	return (ProtobufCBinaryData){ id->size, id->bytes };
}

/* A mapping, its path and its build id share one id. So do a frame and its name. */
static uint64_t intern_image(struct tracks *tracks, uint64_t time, struct image *image)
{
	Pb__InternedData__Mapping mapping = PB__INTERNED_DATA__MAPPING__INIT, *mappings = &mapping;
	Pb__InternedData__Bytes build_id = PB__INTERNED_DATA__BYTES__INIT, *build_ids = &build_id;
	Pb__InternedData__Text path = PB__INTERNED_DATA__TEXT__INIT, *paths = &path;
	Pb__InternedData interned = PB__INTERNED_DATA__INIT;
	Pb__Packet packet = PB__PACKET__INIT;

	if (!give_id(tracks, &image->interned, &tracks->last_frame))
		return image->interned.id;
	mapping.iid = path.iid = build_id.iid = image->interned.id;
	/* Perfetto puts a slash before each part of a path. */
	path.text = (char *)image->path + (image->path[0] == '/');
	build_id.bytes = binary_of(&image->build_id);
	SET_FIELD(&mapping, build_id, build_id.iid);
	SET_FIELD(&mapping, exact_offset, image->offset);
	mapping.has_load_bias = image->has_bias;
	mapping.load_bias = image->bias;
	mapping.path_string_ids = &path.iid;
	mapping.n_path_string_ids = 1;

	interned.mappings = &mappings;
	interned.mapping_paths = &paths;
	interned.build_ids = &build_ids;
	interned.n_mappings = interned.n_mapping_paths = interned.n_build_ids = 1;
	packet.interned_data = &interned;
	output_packet(tracks->output, SEQUENCE_RECORDED, time, &packet);
	return mapping.iid;
}

struct line_list {
	Pb__SourceLine lines[MAX_INLINED];
	Pb__SourceLine *pointers[MAX_INLINED];
};

static Pb__SourceLine **list_lines(struct line_list *list, const struct frame *frame)
{
	for (size_t i = 0; i < frame->line_count; i++) {
		Pb__SourceLine *line = list->pointers[i] = &list->lines[i];

		pb__source_line__init(line);
		line->function_name = frame->lines[i].function;
		line->source_file_name = frame->lines[i].file;
		line->line_number = frame->lines[i].line;
	}
	return list->pointers;
}

static void intern_frame(struct tracks *tracks, uint64_t time, struct frame *frame)
{
	const uint64_t image = intern_image(tracks, time, frame->image);
	struct line_list lines;
	struct listed entry;
	uint8_t *to;

	write_text(tracks->output, time, INTERNED_FUNCTIONS, frame->interned.id, frame->name);
	entry = listed_begin(tracks->output, time, PACKET_INTERNED, INTERNED_FRAMES,
			     MAX_SMALL_ENTRY + frame->line_count * MAX_SOURCE_LINE);
	to = wire_number(entry.fields, ENTRY_ID, frame->interned.id);
	to = wire_number(wire_number(to, FRAME_NAME, frame->interned.id), FRAME_MAPPING, image);
	to = wire_number(to, FRAME_ADDRESS, frame->address);
	list_lines(&lines, frame);
	for (size_t i = 0; i < frame->line_count; i++) {
		uint8_t *start = wire_open(to, FRAME_LINES);

		to = wire_close(start, start + pb__source_line__pack(&lines.lines[i], start));
	}
	listed_end(tracks->output, &entry, to);
}

static COLD void intern_callstack(struct tracks *tracks, uint64_t time, struct callstack *stack)
{
	struct listed entry;
	uint8_t *to;

	for (size_t i = 0; i < stack->count; i++)
		if (give_id(tracks, &stack->frames[i]->interned, &tracks->last_frame))
			intern_frame(tracks, time, stack->frames[i]);
	entry = listed_begin(tracks->output, time, PACKET_INTERNED, INTERNED_CALLSTACKS,
			     (stack->count + 1) * (1 + WIRE_MAX_VARINT));
	to = wire_number(entry.fields, ENTRY_ID, stack->interned.id);
	for (size_t i = 0; i < stack->count; i++)
		to = wire_number(to, CALLSTACK_FRAME, stack->frames[i]->interned.id);
	listed_end(tracks->output, &entry, to);
	stack->is_described = stack->is_sampled = false;
}

static void intern_description(struct tracks *tracks, uint64_t time, struct callstack *stack)
{
	char text[MAX_STACK_TEXT];

	callstack_describe(stack, text, sizeof(text));
	write_text(tracks->output, time, INTERNED_VALUES, stack->interned.id, text);
	stack->is_described = true;
}

uint32_t tracks_intern_stack(struct tracks *tracks, uint64_t time, struct callstack *stack)
{
	if (give_id(tracks, &stack->interned, &tracks->last_text))
		intern_callstack(tracks, time, stack);
	if (!stack->is_described)
		intern_description(tracks, time, stack);
	return stack->interned.id;
}

void write_sample(struct tracks *tracks, uint64_t time, const struct sample *sample)
{
	struct callstack *stack = sample->stack;
	uint8_t *packet, *fields, *to;

	if (give_id(tracks, &stack->interned, &tracks->last_text))
		intern_callstack(tracks, time, stack);
	if (unlikely(!stack->is_sampled)) {
		for (size_t i = 0; i < stack->count; i++)
			stack->frames[i]->is_sampled = true;
		stack->is_sampled = true;
	}

	packet = wire_open(output_reserve(tracks->output, SAMPLE_ROOM), TRACE_PACKET);
	to = wire_time(packet, PACKET_TIMESTAMP, time);
	fields = wire_open(wire_small(to, PACKET_SEQUENCE_ID, SEQUENCE_RECORDED), PACKET_SAMPLE);
	to = wire_number(fields, SAMPLE_CPU, sample->cpu);
	to = wire_wide(to, SAMPLE_PID, sample->pid);
	to = wire_wide(to, SAMPLE_TID, sample->tid);
	to = wire_number(to, SAMPLE_STACK, stack->interned.id);
	to = wire_small(to, SAMPLE_MODE, stack->is_in_kernel ? MODE_KERNEL : MODE_USER);
	to = wire_wide(to, SAMPLE_COUNT, sample->serial);
	tracks->output->next = wire_close_both(packet, fields, to);
}

void write_source_lines(struct tracks *tracks, uint64_t time, const struct callstacks *store)
{
	map_for_each(&store->frames, entry) {
		Pb__ModuleSymbols__Address address = PB__MODULE_SYMBOLS__ADDRESS__INIT,
					   *addresses = &address;
		Pb__ModuleSymbols symbols = PB__MODULE_SYMBOLS__INIT;
		Pb__Packet packet = PB__PACKET__INIT;
		struct frame *frame = entry->pointer;
		struct line_list lines;

		/* Perfetto counts any other as an error. */
		if (!frame->is_sampled || !frame->line_count)
			continue;
		address.address = frame->address;
		address.lines = list_lines(&lines, frame);
		address.n_lines = frame->line_count;
		symbols.path = (char *)frame->image->path;
		symbols.build_id = binary_of(&frame->image->build_id);
		symbols.addresses = &addresses;
		symbols.n_addresses = 1;
		packet.module_symbols = &symbols;
		output_packet(tracks->output, SEQUENCE_RECORDED, time, &packet);
	}
}
