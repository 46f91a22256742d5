/* SPDX-License-Identifier: MIT */
/* What is known of a thread in one of its frames: registers, and a copy of its stack's top. */
#ifndef SYMBOLS_MACHINE_H
#define SYMBOLS_MACHINE_H

#include <string.h>

#include "base/base.h"
#include "uapi/stacks.h"

struct machine {
	const struct rs_convention *abi;
	uint64_t pc;
	uint64_t r[RS_MAX_REGISTERS];
	bool pc_is_exact; /* and not an address to return to */

	uint64_t stack_address;
	const uint8_t *stack;
	size_t stack_size;
};

/* What came of a step from a frame to its caller's. */
enum unwound { UNWOUND, UNWOUND_ALL, UNWIND_NO_RULE, UNWIND_FAILED };

static inline bool machine_read(const struct machine *machine, uint64_t address, uint64_t *value)
{
	const uint64_t at = address - machine->stack_address;
	uint32_t narrow;

	if (at >= machine->stack_size || machine->stack_size - at < machine->abi->word)
		return false;
	if (machine->abi->word == sizeof(*value)) {
		memcpy(value, machine->stack + at, sizeof(*value));
	} else {
		memcpy(&narrow, machine->stack + at, sizeof(narrow));
		*value = narrow;
	}
	return true;
}

#endif
