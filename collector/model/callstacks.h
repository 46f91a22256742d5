/* SPDX-License-Identifier: MIT */
/*
 * Callstacks of named frames. A store keeps one object for each distinct image, frame and
 * callstack, so that they can be compared by their addresses, and frees them when it is destroyed.
 */
#ifndef MODEL_CALLSTACKS_H
#define MODEL_CALLSTACKS_H

#include "base/map.h"
#include "model/build_id.h"
#include "model/static_strings.h"

#define MAX_FRAMES 256
#define MAX_FRAME_NAME 1000
#define MAX_INLINED 32
#define MAX_STACK_TEXT 2000

/* The paths of the images that are no file, and the names of placeholder frames. */
#define KERNEL_IMAGE "kernel"
#define NO_IMAGE "unknown"
#define FRAME_CUT "[cut]"
#define FRAME_INTERRUPT "[interrupt]"
#define FRAME_UNKNOWN "[unknown]"

/* The mapped code of one file, which Perfetto calls a mapping. */
struct image {
	const char *path;
	struct build_id build_id;
	/* If false, the file could not be read, and its frames' addresses are file offsets. */
	bool has_bias;
	uint64_t bias; /* added to a file offset, it gives the address as the file was linked */
	uint64_t offset; /* in the file, of the mapping's start */
	struct interned_id interned;
};

/* A place in the source of a function, which may be an inlined one. */
struct source_line {
	char *function;
	char *file;
	uint32_t line;
};

struct frame {
	struct image *image;
	uint64_t address; /* as the file was linked; 0 in the kernel */
	/* From ringside symbolize: the innermost inlined function first, the frame's own last. */
	struct source_line *lines;
	size_t line_count;
	struct interned_id interned;
	bool is_sampled; /* it is part of a sampled callstack */
	char name[];
};

struct callstack {
	struct interned_id interned;
	bool is_sampled; /* a CPU sample has been written with it */
	bool is_described; /* its text from callstack_describe() has been interned too */
	struct interned_id interned_blocker;

	const char *blocker; /* the innermost kernel function outside the scheduler, or NULL */
	bool is_for_io; /* it passes through io_schedule() */
	bool is_in_kernel; /* its innermost frame is the kernel's */
	size_t count;
	struct frame *frames[]; /* the outermost first */
};

/* The store. Each map's key is a 64-bit hash of the contents, which are not compared. */
struct callstacks {
	struct map images;
	struct map frames;
	struct map stacks;
};

void callstacks_init(struct callstacks *store);
void callstacks_destroy(struct callstacks *store);

/* Returns the store's image with @path and the other members of @like. It copies both. */
struct image *callstacks_image(struct callstacks *store, const struct image *like,
			       struct text path);

/* Returns the store's frame for @address in @image. It copies @name, up to MAX_FRAME_NAME. */
struct frame *callstacks_frame(struct callstacks *store, struct image *image, uint64_t address,
			       struct text name);

/* Returns the store's frame with no file and no address: a kernel frame, or a placeholder. */
struct frame *callstacks_plain_frame(struct callstacks *store, const char *image, const char *name);

/* Returns the store's callstack of the @count @frames, of which the first is the outermost. */
struct callstack *callstacks_stack(struct callstacks *store, struct frame *const *frames,
				   size_t count);

/* Appends a copy of a source line to @frame, unless it has MAX_INLINED already. */
void frame_add_line(struct frame *frame, struct text function, struct text file, uint32_t line);

static inline bool frame_is_kernel(const struct frame *frame)
{
	return !strcmp(frame->image->path, KERNEL_IMAGE);
}

/* Returns the number of functions at @frame: its own, and those that are inlined there. */
static inline size_t frame_depth(const struct frame *frame)
{
	return MAX(frame->line_count, 1);
}

/* Returns the name of one of them. @level 0 is the frame's own, and higher ones lie further in. */
static inline const char *frame_function(const struct frame *frame, size_t level)
{
	if (!level)
		return frame->name;
	return frame->lines[frame->line_count - 1 - level].function;
}

/* Returned by value, as struct formatted is. */
struct frame_label {
	char text[MAX_FRAME_NAME + 80];
};

/* Returns frame_function(); and if @with_line and that is known, " (FILE:LINE)" after it. */
struct frame_label frame_label(const struct frame *frame, size_t level, bool with_line);

/* Writes "innermost < caller < ..." to @to. If @room is too small, it ends in RS_CUT_MARK. */
void callstack_describe(const struct callstack *stack, bool with_lines, char *to, size_t room);

/* Does the same for only the @count outermost frames. */
void frames_describe(struct frame *const *frames, size_t count, bool with_lines, char *to,
		     size_t room);

/* Returns whether any frame in @store has a source line. */
bool callstacks_have_lines(const struct callstacks *store);

#endif
