/* SPDX-License-Identifier: MIT */
/* Names frames on the host, from the files and debug files in a copy of the board's root. */
#ifndef SYMBOLS_SYMBOLIZER_H
#define SYMBOLS_SYMBOLIZER_H

#include "symbols/sysroot_index.h"

#define MAX_SYSROOTS 16

struct symbolizer {
	const char *sysroots[MAX_SYSROOTS];
	size_t sysroot_count;
	struct sysroot_index index; /* made when a file is first not in a usual place */
	bool has_index;
	struct map files; /* a struct debug_file, or NULL, by a hash of the path and the build id */
	struct map frames; /* each symbolized frame, by the address of the original */

	/* Totals for the summary. A frame counts once, however many stacks have it. */
	uint64_t user_frames;
	uint64_t named_frames;
	uint64_t frames_with_lines;
	size_t found_files;
	size_t refused_files; /* those with the wrong build id */
};

/* @symbolizer must be zeroed, but for its sysroots. */
void symbolizer_init(struct symbolizer *symbolizer);
void symbolizer_destroy(struct symbolizer *symbolizer);

/*
 * Returns a frame of @store like @frame, with the best name and the source lines that can be found.
 * It prints a message, once, for each file that is missing or of another build.
 */
struct frame *symbolizer_frame(void *symbolizer, struct callstacks *store, struct frame *frame);

#endif
