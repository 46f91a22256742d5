/* SPDX-License-Identifier: MIT */
/*
 * Reads the files that traced processes have mapped. Any call on such a file can block for ever,
 * even stat() and close(). So all of them are errands, and the caller gets only copies.
 */
#ifndef SYMBOLS_MAPPED_FILES_H
#define SYMBOLS_MAPPED_FILES_H

#include "base/errand.h"
#include "model/spaces.h"

#define VDSO_PATH "[vdso]"

/*
 * Completes mapping->file from the file at @path, if that is an ELF file and can be read. The file
 * is then kept from @time on, in case it is deleted. @device is its file system's, or 0 if that is
 * not known: the files of one that has stalled are not waited for one by one. The mapping was made
 * at least @age ns ago.
 */
void mapped_file_identify(struct rs_mapping *mapping, const char *path, uint64_t device,
			  uint64_t time, uint64_t age);

/* Lets go of the files that were kept before @time, so that their disks can be unmounted. */
void mapped_files_release(uint64_t time);

/* Runs an errand whose output is as elf_copy_tables() makes it. */
void mapped_file_copy_tables(struct errand *errand, const struct mapping *mapping, bool unwinds);

/* Reads up to @size bytes at the file offset @offset. Returns false if it has read none. */
bool mapped_file_read(const struct mapping *mapping, uint64_t offset, void *to, size_t size);

#endif
