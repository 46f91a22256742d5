/* SPDX-License-Identifier: MIT */
/*
 * Copies parts of the ELF file @fd, whose headers are @elf, to the same offsets of the empty file
 * @output. The rest of that is a hole, and takes no memory. Each returns whether it has succeeded.
 */
#ifndef SYMBOLS_ELF_COPY_H
#define SYMBOLS_ELF_COPY_H

#include "symbols/elf_file.h"

/* Copies @size bytes at @offset, or fewer if the file ends first. */
bool elf_copy_bytes(const struct elf_file *elf, int fd, uint64_t offset, uint64_t size, int output);

/* Copies the headers, the build id and the symbols; and if @unwinds, the unwind tables. */
bool elf_copy_tables(const struct elf_file *elf, int fd, bool unwinds, int output);

#endif
