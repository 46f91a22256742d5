/* SPDX-License-Identifier: MIT */
/*
 * A user thread as an unwinder sees it: its registers in one frame, and a copy of the top of its
 * stack. Each step of an unwinder changes the registers to those of the calling frame.
 */
#ifndef SYMBOLS_UNWIND_STATE_H
#define SYMBOLS_UNWIND_STATE_H

#include <string.h>

#include "base/base.h"
#include "uapi/stacks.h"

struct unwind_state {
	const struct rs_convention *abi;
	uint64_t pc;
	uint64_t regs[RS_MAX_REGISTERS]; /* by DWARF register number */
	/* The thread was stopped at the pc. If false, the pc is a return address, after a call. */
	bool pc_is_exact;

	uint64_t stack_address; /* where the copy's first byte lay in the thread's memory */
	const uint8_t *stack;
	size_t stack_size;
};

enum unwind_result {
	UNWIND_STEPPED, /* the state describes the caller */
	UNWIND_OUTERMOST, /* the frame has no caller */
	UNWIND_NO_RULE, /* the state is unchanged, and another unwinder may try */
	UNWIND_FAILED, /* the state is of no further use */
};

/* Reads one word of the thread's stack. Returns false if @address lies outside the copy. */
static inline bool unwind_read_stack(const struct unwind_state *state, uint64_t address,
				     uint64_t *value)
{
	const uint64_t offset = address - state->stack_address;
	uint32_t value32;

	if (offset >= state->stack_size || state->stack_size - offset < state->abi->word)
		return false;
	if (state->abi->word == sizeof(*value)) {
		memcpy(value, state->stack + offset, sizeof(*value));
	} else {
		memcpy(&value32, state->stack + offset, sizeof(value32));
		*value = value32;
	}
	return true;
}

#endif
