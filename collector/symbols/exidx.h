/* SPDX-License-Identifier: MIT */
/* Unwinding by 32-bit ARM's own tables (EHABI), which libdw does not read. */
#ifndef SYMBOLS_EXIDX_H
#define SYMBOLS_EXIDX_H

#include "symbols/elf_file.h"
#include "symbols/machine.h"

struct exidx_table {
	uint32_t address;
	uint32_t *words;
	size_t count;
};

struct exidx {
	struct exidx_table index;
	struct exidx_table entries; /* those that are too long for the index */
};

/* It is left empty if the file has no such tables. */
void exidx_init(struct exidx *exidx, const struct elf_file *elf, int fd);
void exidx_destroy(struct exidx *exidx);

enum unwound exidx_step(const struct exidx *exidx, uint64_t address, struct machine *machine);

#endif
