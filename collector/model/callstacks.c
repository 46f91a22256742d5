// SPDX-License-Identifier: MIT
/* The store of images, frames and callstacks. */
#include "model/callstacks.h"

#include <stdio.h>
#include <stdlib.h>

#include "uapi/events.h"

void callstacks_init(struct callstacks *store)
{
	map_init(&store->images);
	map_init(&store->frames);
	map_init(&store->stacks);
}

void callstacks_destroy(struct callstacks *store)
{
	map_for_each(&store->frames, entry) {
		const struct frame *frame = entry->pointer;

		for (size_t i = 0; i < frame->line_count; i++) {
			free(frame->lines[i].function);
			free(frame->lines[i].file);
		}
		free(frame->lines);
	}
	map_destroy_and_free(&store->images);
	map_destroy_and_free(&store->frames);
	map_destroy_and_free(&store->stacks);
}

static uint64_t hash_of(const void *bytes, size_t size, uint64_t seed)
{
	return text_hash((struct text){ bytes, size }, seed);
}

struct image *callstacks_image(struct callstacks *store, const struct image *like, struct text path)
{
	const uint64_t numbers[] = { like->has_bias, like->bias, like->offset,
				     text_hash(build_id_text(&like->build_id), 0) };
	struct image *image = map_get(&store->images,
				      text_hash(path, hash_of(numbers, sizeof(numbers), 0)),
				      sizeof(*image) + path.size + 1);

	if (!image->path) {
		*image = *like;
		image->interned = (struct interned_id){ 0 };
		/* The path lies behind the struct, in the same allocation. */
		image->path = memcpy(image + 1, path.start, path.size);
	}
	return image;
}

struct frame *callstacks_frame(struct callstacks *store, struct image *image, uint64_t address,
			       struct text name)
{
	const uint64_t numbers[] = { (uintptr_t)image, address };
	struct frame *frame;

	name.size = MIN(name.size, MAX_FRAME_NAME);
	frame = map_get(&store->frames, text_hash(name, hash_of(numbers, sizeof(numbers), 0)),
			sizeof(*frame) + name.size + 1);
	if (!frame->image) {
		frame->image = image;
		frame->address = address;
		memcpy(frame->name, name.start, name.size);
	}
	return frame;
}

struct frame *callstacks_plain_frame(struct callstacks *store, const char *image, const char *name)
{
	return callstacks_frame(store,
				callstacks_image(store, &(struct image){ 0 }, text_of(image)), 0,
				text_of(name));
}

/* Works out where a stack is blocked, from its kernel frames, which are the innermost. */
static void classify_kernel_frames(struct callstack *stack)
{
	for (size_t i = stack->count; i-- && frame_is_kernel(stack->frames[i]);) {
		const char *name = stack->frames[i]->name;

		stack->is_in_kernel = true;
		if (text_starts_with(text_of(name), "io_schedule"))
			stack->is_for_io = true;
		if (!stack->blocker && !strstr(name, "schedule"))
			stack->blocker = name;
	}
}

struct callstack *callstacks_stack(struct callstacks *store, struct frame *const *frames,
				   size_t count)
{
	const size_t size = count * sizeof(struct frame *);
	struct callstack *stack = map_get(&store->stacks, hash_of(frames, size, 0),
					  sizeof(*stack) + size);

	if (!stack->count) {
		stack->count = count;
		memcpy((void *)stack->frames, (const void *)frames, size);
		classify_kernel_frames(stack);
	}
	return stack;
}

void frame_add_line(struct frame *frame, struct text function, struct text file, uint32_t line)
{
	if (frame->line_count == MAX_INLINED)
		return;
	frame->lines = make_room(frame->lines, frame->line_count, sizeof(*frame->lines));
	frame->lines[frame->line_count++] = (struct source_line){
		xasprintf("%.*s", (int)MIN(function.size, MAX_FRAME_NAME), function.start),
		xasprintf("%.*s", (int)MIN(file.size, MAX_FRAME_NAME), file.start),
		line,
	};
}

static const struct source_line *line_of(const struct frame *frame, size_t level)
{
	const struct source_line *line;

	if (!frame->line_count)
		return NULL;
	line = &frame->lines[frame->line_count - 1 - level];
	if (!line->line || !line->file[0])
		return NULL;
	return line;
}

struct frame_label frame_label(const struct frame *frame, size_t level, bool with_line)
{
	const struct source_line *line = with_line ? line_of(frame, level) : NULL;
	const char *function = frame_function(frame, level);
	struct frame_label label;

	if (line)
		snprintf(label.text, sizeof(label.text), "%.*s (%.60s:%u)", MAX_FRAME_NAME,
			 function, base_name(line->file), line->line);
	else
		copy_text(label.text, sizeof(label.text), function, strlen(function));
	return label;
}

void frames_describe(struct frame *const *frames, size_t count, bool with_lines, char *to,
		     size_t room)
{
	static const char separator[] = " < ";
	struct frame_label label;
	char *end = to;

	*end = '\0';
	for (size_t i = count; i--;) {
		for (size_t level = frame_depth(frames[i]); level--;) {
			const char *name = frame_function(frames[i], level);

			if (with_lines) {
				label = frame_label(frames[i], level, true);
				name = label.text;
			}
			if (end != to)
				end = stpcpy(end, separator);
			if (strlen(name) + sizeof(separator) + sizeof(RS_CUT_MARK) >
			    room - (size_t)(end - to)) {
				stpcpy(end, RS_CUT_MARK);
				return;
			}
			end = stpcpy(end, name);
		}
	}
}

void callstack_describe(const struct callstack *stack, bool with_lines, char *to, size_t room)
{
	frames_describe(stack->frames, stack->count, with_lines, to, room);
}

bool callstacks_have_lines(const struct callstacks *store)
{
	map_for_each(&store->frames, entry)
		if (line_of(entry->pointer, 0))
			return true;
	return false;
}
