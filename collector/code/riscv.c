// SPDX-License-Identifier: MIT
/* Decodes RISC-V instructions, compressed ones included, by the unprivileged specification. */
#include "code/instruction.h"

enum { ZERO, RA, SP, T0 = 5 };

enum opcode {
	LOAD = 0x03,
	LOAD_FP = 0x07,
	MISC_MEM = 0x0f,
	OP_IMM = 0x13,
	AUIPC = 0x17,
	AMO = 0x2f,
	OP = 0x33,
	BRANCH = 0x63,
	JALR = 0x67,
	JAL = 0x6f,
	SYSTEM = 0x73,
};

#define NOP 0x00000013
#define EBREAK 0x00100073
#define UNIMP 0xc0001073

/* Returns @count bits of @word from bit @low, moved to bit @to. */
static uint32_t moved(uint32_t word, unsigned int low, unsigned int count, unsigned int to)
{
	return bits_at(word, low, count) << to;
}

/* A jump is a call if it leaves its address in one of the two link registers. */
static enum flow direct_flow(uint32_t link)
{
	return link == RA || link == T0 ? FLOW_CALL : FLOW_JUMP;
}

static void set_register_jump(struct instruction *insn, uint32_t link, uint32_t base)
{
	if (direct_flow(link) == FLOW_CALL)
		insn->flow = FLOW_CALL;
	else if (base == RA)
		insn->flow = FLOW_RETURN;
	else
		insn->flow = FLOW_INDIRECT;
	insn->operand.base = (uint8_t)base;
}

/* C.JR, C.JALR, C.EBREAK, C.MV and C.ADD. */
static void decode_compressed_registers(struct instruction *insn, uint32_t half)
{
	const uint32_t rd = bits_at(half, 7, 5), rs2 = bits_at(half, 2, 5);

	if (rs2) {
		if (rd == SP)
			insn->stack = STACK_MAY_SHRINK;
	} else if (rd) {
		set_register_jump(insn, bits_at(half, 12, 1) ? RA : ZERO, rd);
	} else {
		insn->flow = FLOW_TRAP;
	}
}

static void set_compressed_jump(struct instruction *insn, uint32_t half, enum flow flow)
{
	const uint32_t offset = moved(half, 3, 3, 1) | moved(half, 11, 1, 4) |
				moved(half, 2, 1, 5) | moved(half, 7, 1, 6) | moved(half, 6, 1, 7) |
				moved(half, 9, 2, 8) | moved(half, 8, 1, 10) |
				moved(half, 12, 1, 11);

	insn->flow = flow;
	insn->target = insn->address + sign_extended(offset, 12);
}

static void decode_compressed(struct instruction *insn, uint32_t half, bool is_64_bit)
{
	const uint32_t branch_offset = moved(half, 3, 2, 1) | moved(half, 10, 2, 3) |
				       moved(half, 2, 1, 5) | moved(half, 5, 2, 6) |
				       moved(half, 12, 1, 8);

	insn->size = 2;
	insn->is_nop = half == 1;
	/* The first octal digit is the quadrant, and the second is funct3. */
	switch (moved(half, 0, 2, 3) | half >> 13) {
	case 000:
		if (!half)
			insn->flow = FLOW_TRAP;
		break;
	case 002: /* C.LW */
	case 003: /* C.LD */
		insn->base = 8 + bits_at(half, 7, 3);
		break;
	case 010: /* C.ADDI */
	case 013: /* C.ADDI16SP */
		if (bits_at(half, 7, 5) == SP)
			insn->stack = bits_at(half, 12, 1) ? STACK_GROWS : STACK_MAY_SHRINK;
		break;
	case 011: /* C.JAL, which the kernel refuses; or in 64-bit code C.ADDIW */
		insn->is_unsafe = !is_64_bit;
		if (!is_64_bit)
			set_compressed_jump(insn, half, FLOW_CALL);
		break;
	case 015: /* C.J */
		set_compressed_jump(insn, half, FLOW_JUMP);
		break;
	case 016: /* C.BEQZ */
	case 017: /* C.BNEZ */
		insn->flow = FLOW_BRANCH;
		insn->target = insn->address + sign_extended(branch_offset, 9);
		break;
	case 024:
		decode_compressed_registers(insn, half);
		break;
	default:
		break;
	}
}

/* AUIPC has the top of an address, and the @next instruction often has the rest. */
static void decode_auipc(struct instruction *insn, uint32_t word, uint32_t next)
{
	const uint64_t address = insn->address + sign_extended(word & 0xfffff000, 32) +
				 sign_extended(next >> 20, 12);
	const uint32_t opcode = bits_at(next, 0, 7);

	if (bits_at(next, 15, 5) != bits_at(word, 7, 5))
		return;
	if (opcode == JALR) {
		/* The pair is one far jump or call. */
		insn->size = 8;
		insn->flow = direct_flow(bits_at(next, 7, 5));
		insn->target = address;
	} else if (opcode == LOAD || opcode == LOAD_FP) {
		insn->reference = address;
	} else if (opcode == OP_IMM && !bits_at(next, 12, 3)) { /* ADDI */
		insn->reference = address;
		insn->holder = bits_at(next, 7, 5);
	}
}

static void decode_full(struct instruction *insn, uint32_t word, uint32_t next)
{
	const uint32_t rd = bits_at(word, 7, 5), rs1 = bits_at(word, 15, 5);
	const uint32_t branch_offset = moved(word, 8, 4, 1) | moved(word, 25, 6, 5) |
				       moved(word, 7, 1, 11) | moved(word, 31, 1, 12);
	const uint32_t jump_offset = moved(word, 21, 10, 1) | moved(word, 20, 1, 11) |
				     moved(word, 12, 8, 12) | moved(word, 31, 1, 20);

	insn->size = 4;
	insn->is_nop = word == NOP;
	switch (bits_at(word, 0, 7)) {
	case LOAD:
	case LOAD_FP:
		insn->base = (uint8_t)rs1;
		break;
	case MISC_MEM: /* FENCE */
		insn->is_unsafe = true;
		insn->keeps_arguments = true;
		break;
	case OP_IMM:
		if (rd == SP)
			insn->stack = rs1 == SP && word >> 31 ? STACK_GROWS : STACK_MAY_SHRINK;
		break;
	case OP:
		if (rd == SP)
			insn->stack = STACK_MAY_SHRINK;
		break;
	case AUIPC:
		decode_auipc(insn, word, next);
		break;
	case AMO:
		insn->begins_atomic = word >> 27 == 2; /* LR */
		insn->ends_atomic = word >> 27 == 3; /* SC */
		insn->is_unsafe = insn->begins_atomic || insn->ends_atomic;
		break;
	case BRANCH:
		insn->flow = FLOW_BRANCH;
		insn->target = insn->address + sign_extended(branch_offset, 13);
		break;
	case JALR:
		set_register_jump(insn, rd, rs1);
		insn->operand.displacement = (int32_t)sign_extended(word >> 20, 12);
		break;
	case JAL:
		insn->flow = direct_flow(rd);
		insn->target = insn->address + sign_extended(jump_offset, 21);
		break;
	case SYSTEM:
		insn->is_unsafe = true;
		if (word == EBREAK || word == UNIMP)
			insn->flow = FLOW_TRAP;
		break;
	default:
		break;
	}
}

static bool decode(struct instruction *insn, const uint8_t *bytes, bool is_64_bit)
{
	const uint32_t word = word_from(bytes);

	if (bits_at(word, 0, 5) == 0x1f) /* longer than 32 bits */
		return false;
	if (bits_at(word, 0, 2) == 3)
		decode_full(insn, word, word_from(bytes + 4));
	else
		decode_compressed(insn, word & 0xffff, is_64_bit);
	if (insn->flow == FLOW_TRAP)
		insn->is_unsafe = true;
	return true;
}

bool decode_riscv64(struct instruction *insn, const uint8_t *bytes)
{
	return decode(insn, bytes, true);
}

bool decode_riscv32(struct instruction *insn, const uint8_t *bytes)
{
	return decode(insn, bytes, false);
}
