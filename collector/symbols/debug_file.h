/* SPDX-License-Identifier: MIT */
/* Finds an image's debug file on the host, and looks up addresses in it. It needs libdw. */
#ifndef SYMBOLS_DEBUG_FILE_H
#define SYMBOLS_DEBUG_FILE_H

#include "model/callstacks.h"

struct debug_file;

struct path_list {
	struct path_list *next;
	char path[];
};

/* Returns the build id of the file at @path, which is empty if it has none. */
struct build_id debug_file_build_id(const char *path, bool *is_elf);

/*
 * Searches the usual places in the @count @sysroots, and the files in @also, for the one that says
 * most about @image, whose path must have a slash. Returns it, for debug_file_free(), or NULL.
 *
 * If it has no DWARF, and a file of another build was in the way, *@mismatch is that one's path,
 * for the caller to free. If not, it is NULL.
 */
struct debug_file *debug_file_find(const struct image *image, const char *const *sysroots,
				   size_t count, const struct path_list *also, char **mismatch);
void debug_file_free(struct debug_file *file);

/* Returns whether @file, which may be NULL, has DWARF, and not only symbols. */
bool debug_file_has_lines(const struct debug_file *file);

/* Returns the bias of an @image that has none, because its file could not be read on the board. */
uint64_t debug_file_bias(const struct debug_file *file, const struct image *image);

/* Returns the symbol of the function that holds @address, or NULL. It belongs to @file. */
const char *debug_file_function(const struct debug_file *file, uint64_t address);

/*
 * Calls @take for each function that is inlined at @address, innermost first, and last with a
 * @function of NULL for the one that holds them. Names may be mangled, and @source may be NULL.
 */
typedef void line_taker(void *context, const char *function, const char *source, int line);
void debug_file_lines(struct debug_file *file, uint64_t address, line_taker *take, void *context);

#endif
