/* SPDX-License-Identifier: MIT */
/* The file that best describes an image, and what it says of an address. It needs libdw. */
#ifndef SYMBOLS_DEBUG_FILE_H
#define SYMBOLS_DEBUG_FILE_H

#include "model/callstacks.h"

struct debug_file;

/* Returns NULL if there is none. *@wrong, for the caller to free, may name one of another build. */
struct debug_file *debug_file_find(const struct image *image, const char *const *sysroots,
				   size_t count, char **wrong);
void debug_file_free(struct debug_file *file);

/* For an image whose addresses are offsets, since its file could not be read on the board. */
uint64_t debug_file_bias(const struct debug_file *file, const struct image *image);

const char *debug_file_function(const struct debug_file *file, uint64_t address);

/* Yields the innermost inlined function first. Names may be mangled. The last, its own, is NULL. */
typedef void line_taker(void *context, const char *function, const char *source, int line);
void debug_file_lines(struct debug_file *file, uint64_t address, line_taker *take, void *context);

#endif
