// SPDX-License-Identifier: MIT
#include "perfetto/frames.h"

#include "perfetto/constants.h"
#include "perfetto/wire.h"

/* These are the most bytes in a sample's packet, and in an encoded Line. */
#define SAMPLE_ROOM 96
#define MAX_SOURCE_LINE ((size_t)2 * MAX_FRAME_NAME + 32)

/* Gives @interned the id after *@last, unless it has a valid one. Returns whether it did. */
static bool assign_id(const struct tracks *tracks, struct interned_id *interned, uint32_t *last)
{
	if (interned->generation == tracks->generation)
		return false;
	interned->id = ++*last;
	interned->generation = tracks->generation;
	return true;
}

static ProtobufCBinaryData binary_of(struct build_id *id)
{
	return (ProtobufCBinaryData){ id->size, id->bytes };
}

/* Returns the id of the image's Mapping, which its path and its build id share. */
static uint64_t intern_image(struct tracks *tracks, uint64_t time, struct image *image)
{
	Pb__Mapping mapping = PB__MAPPING__INIT, *mappings = &mapping;
	Pb__InternedBytes build_id = PB__INTERNED_BYTES__INIT, *build_ids = &build_id;
	Pb__InternedString path = PB__INTERNED_STRING__INIT, *paths = &path;
	Pb__InternedData interned = PB__INTERNED_DATA__INIT;
	Pb__TracePacket packet = PB__TRACE_PACKET__INIT;

	if (!assign_id(tracks, &image->interned, &tracks->last_frame_id))
		return image->interned.id;
	mapping.iid = path.iid = build_id.iid = image->interned.id;
	/* Perfetto puts a slash before each part of a path. */
	path.str = (char *)image->path;
	if (path.str[0] == '/')
		path.str++;
	build_id.str = binary_of(&image->build_id);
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

/* A frame's source lines, in the form that protobuf-c takes. */
struct line_list {
	Pb__Line lines[MAX_INLINED];
	Pb__Line *pointers[MAX_INLINED];
};

static Pb__Line **list_lines(struct line_list *list, const struct frame *frame)
{
	for (size_t i = 0; i < frame->line_count; i++) {
		Pb__Line *line = &list->lines[i];

		list->pointers[i] = line;
		pb__line__init(line);
		line->function_name = frame->lines[i].function;
		line->source_file_name = frame->lines[i].file;
		line->line_number = frame->lines[i].line;
	}
	return list->pointers;
}

/* Writes a frame that has just been given its id. Its name shares that id. */
static void intern_frame(struct tracks *tracks, uint64_t time, struct frame *frame)
{
	const uint64_t image = intern_image(tracks, time, frame->image);
	struct line_list lines;
	struct list_packet entry;
	uint8_t *to;

	write_interned_string(tracks->output, time, INTERNED_DATA_FUNCTION_NAMES,
			      frame->interned.id, frame->name);
	entry = list_packet_begin(tracks->output, time, TRACE_PACKET_INTERNED_DATA,
				  INTERNED_DATA_FRAMES,
				  MAX_SMALL_ENTRY + frame->line_count * MAX_SOURCE_LINE);
	to = wire_number(entry.fields, FRAME_IID, frame->interned.id);
	to = wire_number(to, FRAME_FUNCTION_NAME_ID, frame->interned.id);
	to = wire_number(to, FRAME_MAPPING_ID, image);
	to = wire_number(to, FRAME_REL_PC, frame->address);
	list_lines(&lines, frame);
	for (size_t i = 0; i < frame->line_count; i++) {
		uint8_t *start = wire_open(to, FRAME_LINES);

		to = wire_close(start, start + pb__line__pack(&lines.lines[i], start));
	}
	list_packet_end(tracks->output, &entry, to);
}

/* Writes a callstack that has just been given its id, after those of its frames that are new. */
static COLD void intern_callstack(struct tracks *tracks, uint64_t time, struct callstack *stack)
{
	struct list_packet entry;
	uint8_t *to;

	for (size_t i = 0; i < stack->count; i++)
		if (assign_id(tracks, &stack->frames[i]->interned, &tracks->last_frame_id))
			intern_frame(tracks, time, stack->frames[i]);
	entry = list_packet_begin(tracks->output, time, TRACE_PACKET_INTERNED_DATA,
				  INTERNED_DATA_CALLSTACKS,
				  (stack->count + 1) * (1 + WIRE_MAX_VARINT));
	to = wire_number(entry.fields, CALLSTACK_IID, stack->interned.id);
	for (size_t i = 0; i < stack->count; i++)
		to = wire_number(to, CALLSTACK_FRAME_IDS, stack->frames[i]->interned.id);
	list_packet_end(tracks->output, &entry, to);
	/* These flags were about the id that the stack had in an earlier generation. */
	stack->is_described = false;
	stack->is_sampled = false;
}

/* Writes the stack's functions as one string, under the stack's own id. */
static void intern_description(struct tracks *tracks, uint64_t time, struct callstack *stack)
{
	char text[MAX_STACK_TEXT];

	callstack_describe(stack, false, text, sizeof(text));
	write_interned_string(tracks->output, time, INTERNED_DATA_DEBUG_ANNOTATION_STRING_VALUES,
			      stack->interned.id, text);
	stack->is_described = true;
}

uint32_t tracks_intern_stack(struct tracks *tracks, uint64_t time, struct callstack *stack)
{
	if (assign_id(tracks, &stack->interned, &tracks->last_text_id))
		intern_callstack(tracks, time, stack);
	if (!stack->is_described)
		intern_description(tracks, time, stack);
	return stack->interned.id;
}

void write_sample(struct tracks *tracks, uint64_t time, const struct sample *sample)
{
	struct callstack *stack = sample->stack;
	uint8_t *fields, *to;

	if (assign_id(tracks, &stack->interned, &tracks->last_text_id))
		intern_callstack(tracks, time, stack);
	if (unlikely(!stack->is_sampled)) {
		for (size_t i = 0; i < stack->count; i++)
			stack->frames[i]->is_sampled = true;
		stack->is_sampled = true;
	}

	fields = packet_open(tracks->output, SEQUENCE_RECORDED, TRACE_PACKET_PERF_SAMPLE,
			     SAMPLE_ROOM);
	to = wire_number(fields, PERF_SAMPLE_CPU, sample->cpu);
	to = wire_wide(to, PERF_SAMPLE_PID, sample->pid);
	to = wire_wide(to, PERF_SAMPLE_TID, sample->tid);
	to = wire_number(to, PERF_SAMPLE_CALLSTACK_IID, stack->interned.id);
	to = wire_small(to, PERF_SAMPLE_CPU_MODE,
			stack->is_in_kernel ? CPU_MODE_KERNEL : CPU_MODE_USER);
	if (unlikely(sample->timebase_count))
		to = wire_number(to, PERF_SAMPLE_TIMEBASE_COUNT, sample->timebase_count);
	packet_close(tracks->output, SEQUENCE_RECORDED, time, fields, to);
}

void write_source_lines(struct tracks *tracks, uint64_t time, const struct callstacks *store)
{
	map_for_each(&store->frames, entry) {
		Pb__AddressSymbols address = PB__ADDRESS_SYMBOLS__INIT, *addresses = &address;
		Pb__ModuleSymbols symbols = PB__MODULE_SYMBOLS__INIT;
		Pb__TracePacket packet = PB__TRACE_PACKET__INIT;
		struct frame *frame = entry->pointer;
		struct line_list lines;

		/* Perfetto counts an address that no sample has as an error. */
		if (!frame->is_sampled || !frame->line_count)
			continue;
		address.address = frame->address;
		address.lines = list_lines(&lines, frame);
		address.n_lines = frame->line_count;
		symbols.path = (char *)frame->image->path;
		symbols.build_id = binary_of(&frame->image->build_id);
		symbols.address_symbols = &addresses;
		symbols.n_address_symbols = 1;
		packet.module_symbols = &symbols;
		output_packet(tracks->output, SEQUENCE_RECORDED, time, &packet);
	}
}
