/* SPDX-License-Identifier: MIT */
/* Every ELF file in some sysroots, for a program that ran from another folder than they have it in. */
#ifndef SYMBOLS_SYSROOT_INDEX_H
#define SYMBOLS_SYSROOT_INDEX_H

#include "symbols/debug_file.h"

/* The most files that are looked at in one sysroot. */
#define MAX_INDEXED_FILES 200000

struct sysroot_index {
	struct map paths; /* struct path_list, by the build id; or without one, by the base name */
};

/* Reads the headers of each file below the @count @sysroots. This machine's own root is left out. */
void sysroot_index_init(struct sysroot_index *index, const char *const *sysroots, size_t count);
void sysroot_index_destroy(struct sysroot_index *index);

/* Returns the files that are of @image, or NULL. Without a build id, that takes a unique name. */
const struct path_list *sysroot_index_find(const struct sysroot_index *index,
					   const struct image *image);

#endif
