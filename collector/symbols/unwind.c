// SPDX-License-Identifier: MIT
/* The two unwinders that need no file, and the order in which the others are tried. */
#include "symbols/unwind.h"

#include "symbols/arm_code.h"

/* Where read_code() finds a process's instructions. */
struct process_code {
	struct binaries *binaries;
	const struct space *space;
};

enum unwind_result unwind_from_entry(struct unwind_state *state)
{
	const struct rs_convention *abi = state->abi;

	state->pc_is_exact = false;
	if (!(abi->caller & RS_ON_STACK)) {
		state->pc = state->regs[abi->caller];
		return UNWIND_STEPPED;
	}
	if (!unwind_read_stack(state, state->regs[abi->sp], &state->pc))
		return UNWIND_FAILED;
	state->regs[abi->sp] += abi->word;
	return UNWIND_STEPPED;
}

/* A frame record is two words: the caller's frame pointer, and the return address. */
enum unwind_result unwind_by_frame_record(struct unwind_state *state)
{
	const uint64_t record = state->regs[state->abi->fp];

	if (!record)
		return UNWIND_OUTERMOST;
	state->pc_is_exact = false;
	state->regs[state->abi->sp] = record + 16;
	if (!unwind_read_stack(state, record + 8, &state->pc) ||
	    !unwind_read_stack(state, record, &state->regs[state->abi->fp]))
		return UNWIND_FAILED;
	return UNWIND_STEPPED;
}

static bool read_code(void *context, uint32_t address, uint16_t *halfword)
{
	const struct process_code *code = context;
	const struct mapping *mapping = space_find(code->space, address);

	return mapping && binaries_read_code(code->binaries, mapping, address, halfword);
}

/*
 * .ARM.exidx is right only between a function's prologue and its epilogue. A call always lies
 * there, but an exact pc may not, so for one of those the code itself is tried first.
 */
static enum unwind_result unwind_arm(struct process_code *code, const struct exidx *exidx,
				     uint64_t address, struct unwind_state *state)
{
	enum unwind_result result;

	if (state->pc_is_exact) {
		result = arm_code_step(state, read_code, code);
		if (result != UNWIND_NO_RULE)
			return result;
		return exidx_step(exidx, address, state);
	}
	result = exidx_step(exidx, address, state);
	if (result != UNWIND_NO_RULE)
		return result;
	return arm_code_step(state, read_code, code);
}

/* Sets *@address to that of @pc as its file was linked. Returns false if no code is there. */
static bool find_linked_address(const struct binary *binary, const struct mapping *mapping,
				uint64_t pc, uint64_t *address)
{
	const uint64_t offset = pc - mapping->start + mapping->offset;
	const struct elf_segment *segment = elf_code_at_offset(&binary->elf, offset);

	if (!segment)
		return false;
	*address = offset - segment->offset + segment->address;
	return true;
}

enum unwind_result unwind_by_binary(struct binaries *binaries, const struct space *space,
				    const struct mapping *mapping, uint64_t pc,
				    struct unwind_state *state)
{
	const struct binary *binary = binaries_load(binaries, mapping);
	enum unwind_result result = UNWIND_NO_RULE;
	uint64_t address = 0;

	if (find_linked_address(binary, mapping, pc, &address))
		result = cfi_step(binary->cfi, address, state);
	if (result != UNWIND_NO_RULE || !elf_is_arm(&binary->elf))
		return result;
	return unwind_arm(&(struct process_code){ binaries, space }, &binary->exidx, address,
			  state);
}

struct unwind_rule unwind_rule_at(struct binaries *binaries, const struct mapping *mapping,
				  uint64_t pc, const struct rs_convention *abi)
{
	const struct binary *binary = binaries_load(binaries, mapping);
	uint64_t address;

	if (!find_linked_address(binary, mapping, pc, &address))
		return (struct unwind_rule){ .kind = RULE_NONE };
	return cfi_rule(binary->cfi, address, abi);
}
