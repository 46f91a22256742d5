/* SPDX-License-Identifier: MIT */
/* Stacks of named frames. Equal ones are one object, which lives as long as its store. */
#ifndef MODEL_CALLSTACKS_H
#define MODEL_CALLSTACKS_H

#include "base/map.h"
#include "model/build_id.h"
#include "model/static_strings.h"

#define MAX_FRAMES 256
#define MAX_FRAME_NAME 1000
#define MAX_INLINED 32

#define KERNEL_IMAGE "kernel"
#define NO_IMAGE "unknown"
#define FRAME_CUT "[cut]"
#define FRAME_INTERRUPT "[interrupt]"
#define FRAME_UNKNOWN "[unknown]"

/* The code of a file. */
struct image {
	const char *path;
	struct build_id build_id;
	/* Without it a frame's address is an offset in the file, which could not be read. */
	bool has_bias;
	uint64_t bias; /* an address less its offset */
	uint64_t offset; /* of the mapping's start */
	struct interned_id interned;
};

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
	bool is_sampled;
	char name[];
};

struct callstack {
	struct interned_id interned;
	bool is_sampled;
	bool is_described; /* its text has been interned too */
	struct interned_id interned_blocker;

	const char *blocker; /* the kernel function that would have gone to sleep, or NULL */
	bool is_for_io;
	bool is_in_kernel;
	size_t count;
	struct frame *frames[]; /* the outermost first */
};

struct callstacks {
	struct map images;
	struct map frames;
	struct map stacks;
};

void callstacks_init(struct callstacks *store);
void callstacks_destroy(struct callstacks *store);

/* The path is copied. */
struct image *callstacks_image(struct callstacks *store, const struct image *like,
			       struct text path);
struct frame *callstacks_frame(struct callstacks *store, struct image *image, uint64_t address,
			       struct text name);
/* One with no file and no address: the kernel's, or one that stands for what is missing. */
struct frame *callstacks_plain_frame(struct callstacks *store, const char *image, const char *name);
struct callstack *callstacks_stack(struct callstacks *store, struct frame *const *frames,
				   size_t count);

void frame_add_line(struct frame *frame, struct text function, struct text file, uint32_t line);

static inline bool frame_is_kernel(const struct frame *frame)
{
	return !strcmp(frame->image->path, KERNEL_IMAGE);
}

/* How many functions a frame stands for, and their names from the outermost in. */
static inline size_t frame_depth(const struct frame *frame)
{
	return MAX(frame->line_count, 1);
}

static inline const char *frame_function(const struct frame *frame, size_t level)
{
	return level ? frame->lines[frame->line_count - 1 - level].function : frame->name;
}

/* The innermost functions first, for people to read. It is cut to fit. */
void callstack_describe(const struct callstack *stack, char *to, size_t room);

#endif
