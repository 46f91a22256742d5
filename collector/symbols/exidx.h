/* SPDX-License-Identifier: MIT */
/* Unwinds by the tables of 32-bit ARM's exception handling ABI (EHABI), which libdw cannot read. */
#ifndef SYMBOLS_EXIDX_H
#define SYMBOLS_EXIDX_H

#include "symbols/elf_file.h"
#include "symbols/unwind_state.h"

/* A copy of one section. */
struct exidx_table {
	uint32_t address; /* of its first word, as the file was linked */
	uint32_t *words;
	size_t count;
};

struct exidx {
	struct exidx_table index; /* .ARM.exidx: two words for each function, sorted by address */
	struct exidx_table extab; /* .ARM.extab: the entries that are too long for the index */
};

/* Reads the tables of the file @fd. If it has none, @exidx is left empty, and is still usable. */
void exidx_init(struct exidx *exidx, const struct elf_file *elf, int fd);
void exidx_destroy(struct exidx *exidx);

/* Steps to the calling frame. @address is the frame's instruction, as the file was linked. */
enum unwind_result exidx_step(const struct exidx *exidx, uint64_t address,
			      struct unwind_state *state);

#endif
