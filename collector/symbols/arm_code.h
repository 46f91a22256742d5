/* SPDX-License-Identifier: MIT */
/*
 * Unwinds 32-bit ARM and Thumb-2 code that has no unwind tables, like most of a stock libc. It
 * emulates the instructions from the pc to the function's return, as far as they affect the stack.
 */
#ifndef SYMBOLS_ARM_CODE_H
#define SYMBOLS_ARM_CODE_H

#include "symbols/unwind_state.h"

/* Reads the halfword at an address of the process. Returns false if there is no code there. */
typedef bool code_reader(void *context, uint32_t address, uint16_t *halfword);

/*
 * Steps to the calling frame. A return address is accepted only if a call instruction precedes it.
 * Returns UNWIND_STEPPED, or UNWIND_NO_RULE if no path through the function leads to one.
 */
enum unwind_result arm_code_step(struct unwind_state *state, code_reader *read, void *context);

#endif
