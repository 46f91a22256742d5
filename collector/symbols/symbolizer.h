/* SPDX-License-Identifier: MIT */
/* Names frames from the files, and the debug files, in a copy of the board's root. */
#ifndef SYMBOLS_SYMBOLIZER_H
#define SYMBOLS_SYMBOLIZER_H

#include "model/callstacks.h"

#define MAX_SYSROOTS 16

struct symbolizer {
	const char *sysroots[MAX_SYSROOTS];
	size_t sysroot_count;
	struct map files;
	struct map frames;
	uint64_t user_frames;
	uint64_t named_frames;
	uint64_t frames_with_lines;
	size_t refused_files;
};

void symbolizer_init(struct symbolizer *symbolizer);
void symbolizer_destroy(struct symbolizer *symbolizer);

/* For a stack_source. It says what it cannot find, or will not believe. */
struct frame *symbolizer_improve(void *symbolizer, struct callstacks *store, struct frame *frame);

#endif
