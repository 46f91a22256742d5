// SPDX-License-Identifier: MIT
/* Decodes A64 instructions, by the encoding index of the Arm Architecture Reference Manual. */
#include "code/instruction.h"

#define NOP 0xd503201f
#define SP 31

/* Returns the address that a field of @count bits at bit @low gives, in words from @insn. */
static uint64_t relative(const struct instruction *insn, uint32_t word, unsigned int low,
			 unsigned int count)
{
	return insn->address + sign_extended(bits_at(word, low, count), count) * 4;
}

/* BR, BLR and RET. The kernel cannot probe their forms that authenticate the pointer. */
static bool decode_register_branch(struct instruction *insn, uint32_t word)
{
	static const uint8_t flows[] = { FLOW_INDIRECT, FLOW_CALL, FLOW_RETURN };
	const uint32_t operation = bits_at(word, 21, 3);

	if (operation >= ARRAY_SIZE(flows))
		return false;
	insn->flow = flows[operation];
	insn->operand.base = bits_at(word, 5, 5);
	insn->is_unsafe = bits_at(word, 10, 6) || bits_at(word, 0, 5);
	return true;
}

static void decode_system(struct instruction *insn, uint32_t word)
{
	const bool is_hint = (word & 0xfffff01f) == NOP;
	const bool is_barrier = (word & 0xfffff01f) == 0xd503301f;
	const bool is_mrs = (word & 0xfff00000) == 0xd5300000;

	if (is_hint) {
		const uint32_t hint = bits_at(word, 5, 7);
		const bool signs_return_address = hint >= 24 && hint <= 27;
		const bool is_bti = (hint & ~6u) == 32;

		insn->is_nop = word == NOP;
		insn->is_unsafe = !insn->is_nop && !signs_return_address && !is_bti;
		insn->keeps_arguments = hint < 7;
	} else {
		/* Of the rest, MSR is refused. So is an MRS of DAIF, which programs cannot read. */
		insn->is_unsafe = !is_barrier && !is_mrs;
	}
}

static bool decode_branch_or_system(struct instruction *insn, uint32_t word)
{
	if ((word & 0x7c000000) == 0x14000000) { /* B, BL */
		insn->flow = word >> 31 ? FLOW_CALL : FLOW_JUMP;
		insn->target = relative(insn, word, 0, 26);
	} else if ((word & 0x7e000000) == 0x34000000) { /* CBZ, CBNZ */
		insn->flow = FLOW_BRANCH;
		insn->target = relative(insn, word, 5, 19);
	} else if ((word & 0x7e000000) == 0x36000000) { /* TBZ, TBNZ */
		insn->flow = FLOW_BRANCH;
		insn->target = relative(insn, word, 5, 14);
	} else if (word >> 24 == 0x54) { /* B.cond, and BC.cond, which the kernel does not know */
		insn->flow = bits_at(word, 1, 3) == 7 ? FLOW_JUMP : FLOW_BRANCH;
		insn->target = relative(insn, word, 5, 19);
		insn->is_unsafe = bits_at(word, 4, 1);
	} else if (word >> 24 == 0xd4) { /* SVC goes on; BRK and HLT do not. */
		insn->flow = bits_at(word, 21, 3) ? FLOW_TRAP : FLOW_NEXT;
		insn->is_unsafe = true;
	} else if (word >> 24 == 0xd5) {
		decode_system(insn, word);
	} else if (word >> 25 == 0xd6 >> 1) {
		return decode_register_branch(insn, word);
	} else {
		return false;
	}
	return true;
}

static void decode_load_or_store(struct instruction *insn, uint32_t word)
{
	const bool is_load = bits_at(word, 22, 1);
	bool writes_back = false, goes_down = false;

	if ((word & 0x3b000000) == 0x18000000) { /* a literal */
		insn->reference = relative(insn, word, 5, 19);
		insn->is_unsafe = true;
		return;
	}
	insn->base = bits_at(word, 5, 5);
	if ((word & 0x3f000000) == 0x08000000) { /* exclusive, or else ordered */
		const bool is_casp = !bits_at(word, 31, 1) && bits_at(word, 21, 1);
		const bool is_exclusive = !bits_at(word, 23, 1) && !is_casp;

		insn->is_unsafe = true;
		insn->begins_atomic = is_exclusive && is_load;
		insn->ends_atomic = is_exclusive && !is_load;
	} else if ((word & 0x3b200c00) == 0x19000400) { /* CPY and SET, which come in threes */
		insn->is_unsafe = true;
	} else if ((word & 0x3a000000) == 0x28000000) { /* a pair */
		writes_back = bits_at(word, 23, 1);
		goes_down = bits_at(word, 21, 1);
	} else if ((word & 0x3b200000) == 0x38000000) {
		writes_back = bits_at(word, 10, 1);
		goes_down = bits_at(word, 20, 1);
	}
	if (writes_back && insn->base == SP)
		insn->stack = goes_down ? STACK_GROWS : STACK_MAY_SHRINK;
}

/* ADR gives an address. ADRP gives a page, which the @next instruction often completes. */
static void decode_address(struct instruction *insn, uint32_t word, uint32_t next)
{
	const uint64_t offset = sign_extended(bits_at(word, 5, 19) << 2 | bits_at(word, 29, 2), 21);
	const uint64_t page = (insn->address & ~UINT64_C(0xfff)) + (offset << 12);
	const bool is_completed = bits_at(next, 5, 5) == bits_at(word, 0, 5);

	if (!(word >> 31)) {
		insn->reference = insn->address + offset;
		insn->holder = bits_at(word, 0, 5);
	} else if (is_completed && (next & 0xffc00000) == 0x91000000) { /* ADD */
		insn->reference = page + bits_at(next, 10, 12);
		insn->holder = bits_at(next, 0, 5);
	} else if (is_completed && (next & 0x3fc00000) == 0x39400000) { /* LDR */
		insn->reference = page + (bits_at(next, 10, 12) << (next >> 30));
	}
}

bool decode_arm64(struct instruction *insn, const uint8_t *bytes)
{
	const uint32_t word = word_from(bytes);
	const bool is_add_or_sub = (word & 0x3f800000) == 0x11000000 ||
				   (word & 0x3fe00000) == 0x0b200000;

	insn->size = 4;
	if ((word & 0x1c000000) == 0x14000000)
		return decode_branch_or_system(insn, word);
	if (!(word >> 16)) { /* UDF */
		insn->flow = FLOW_TRAP;
		insn->is_unsafe = true;
	} else if ((word & 0x0a000000) == 0x08000000) {
		decode_load_or_store(insn, word);
	} else if ((word & 0x1f000000) == 0x10000000) {
		decode_address(insn, word, word_from(bytes + 4));
	} else if (is_add_or_sub && bits_at(word, 0, 5) == SP) {
		const bool grows = bits_at(word, 30, 1) && bits_at(word, 5, 5) == SP;

		insn->stack = grows ? STACK_GROWS : STACK_MAY_SHRINK;
	}
	return true;
}
