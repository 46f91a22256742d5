/* SPDX-License-Identifier: MIT */
/* Finds the file and the function of a user probe, as the shell and the dynamic loader would. */
#ifndef SYMBOLS_LOADER_H
#define SYMBOLS_LOADER_H

#include "base/text.h"

/*
 * Returns the path of the program or library @name, such as "ls", "libc" or "libc.so.6". A name
 * that has a slash, or is not found, is returned as it is. The caller frees the result.
 */
char *loader_find(struct text name);

#define LOADER_IN_VDSO UINT64_MAX

/*
 * Sets *@address to the implementation that the indirect @function (STT_GNU_IFUNC) chooses on this
 * machine, as the file was linked, or to LOADER_IN_VDSO. Returns false if the library @path cannot
 * be loaded.
 */
bool loader_resolve_ifunc(const char *path, const char *function, uint64_t *address);

/*
 * Returns the function to which the GOT's @slot leads, if @path is a library of the collector's
 * own and has that function; or else 0. Both addresses are as the file was linked.
 */
uint64_t loader_read_own_slot(const char *path, uint64_t slot);

#endif
