/* SPDX-License-Identifier: MIT */
/* Unwinding by a file's DWARF call frame information, which libdw reads. */
#ifndef SYMBOLS_CFI_H
#define SYMBOLS_CFI_H

#include "symbols/machine.h"

struct cfi;

/* Returns NULL if the file has none, or without libdw. The file is not read again. */
struct cfi *cfi_new(int fd, uint64_t file_size);
void cfi_free(struct cfi *cfi);

/* @address is that of the frame's instruction, as the file was linked. */
enum unwound cfi_step(struct cfi *cfi, uint64_t address, struct machine *machine);

#endif
