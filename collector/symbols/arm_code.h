/* SPDX-License-Identifier: MIT */
/*
 * Unwinding 32-bit ARM code that has no tables, as most of a stock libc has none. It reads on
 * from the pc to the function's return, and does what the code would do to the stack.
 */
#ifndef SYMBOLS_ARM_CODE_H
#define SYMBOLS_ARM_CODE_H

#include "symbols/machine.h"

/* Reads the halfword at an address of the process. Returns false if there is no code there. */
typedef bool code_reader(void *context, uint32_t address, uint16_t *halfword);

/* It believes only a return to just after a call. If there is none it changes nothing. */
enum unwound arm_code_step(struct machine *machine, code_reader *read, void *context);

#endif
