/* SPDX-License-Identifier: MIT */
/* Unwinds by a file's DWARF call frame information (CFI), in .eh_frame or .debug_frame. */
#ifndef SYMBOLS_CFI_H
#define SYMBOLS_CFI_H

#include "symbols/unwind_rule.h"

struct cfi;

/*
 * Reads the CFI of the file @fd, which may be closed afterwards. Free the result with cfi_free().
 * Returns NULL if libelf refuses the file, or the collector was built without libdw.
 */
struct cfi *cfi_new(int fd, uint64_t file_size);
void cfi_free(struct cfi *cfi);

/*
 * Steps to the calling frame. @address is the frame's instruction, as the file was linked.
 * @cfi may be NULL, which gives UNWIND_NO_RULE.
 */
enum unwind_result cfi_step(struct cfi *cfi, uint64_t address, struct unwind_state *state);

/* Returns a rule that does the same for @abi. It is a RULE_NONE if the CFI is too involved. */
struct unwind_rule cfi_rule(struct cfi *cfi, uint64_t address, const struct rs_convention *abi);

#endif
