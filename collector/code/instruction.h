/* SPDX-License-Identifier: MIT */
/* Decodes as much of a machine instruction as is needed to place breakpoints safely. */
#ifndef CODE_INSTRUCTION_H
#define CODE_INSTRUCTION_H

#include "base/base.h"
#include "uapi/sites.h"

/* A decoder reads at most this many bytes, which must all exist. It may look past its own end. */
#define DECODER_WINDOW 32

/* Where execution goes after an instruction. */
enum flow {
	FLOW_NEXT,
	FLOW_BRANCH, /* to the target, or to the next instruction */
	FLOW_JUMP,
	FLOW_CALL, /* the target is 0 if it is not a constant */
	FLOW_RETURN,
	FLOW_INDIRECT, /* a jump to the operand */
	FLOW_TRAP,
};

enum stack_change { STACK_KEPT, STACK_GROWS, STACK_MAY_SHRINK };

struct instruction {
	uint64_t address;
	uint64_t target;
	uint64_t reference; /* an address that it accesses or puts in a register, or 0 */
	struct rs_operand operand; /* of FLOW_INDIRECT */
	uint8_t size;
	uint8_t flow; /* enum flow */
	uint8_t stack; /* enum stack_change */
	uint8_t holder; /* the register that gets @reference; or RS_NO_REGISTER if it is accessed */
	uint8_t base; /* the register through which it accesses memory, or RS_NO_REGISTER */
	bool is_absolute : 1; /* @reference is a constant, and so may be a mere number */
	bool is_conditional : 1; /* a return or an indirect jump that may not be taken */
	bool is_switch : 1; /* an indirect jump that is marked as staying in its function */
	bool is_unsafe : 1; /* the kernel refuses a uprobe on it, or would execute it wrongly */
	bool is_implausible : 1; /* it is valid, but is much likelier to be data */
	bool is_nop : 1;
	bool keeps_arguments : 1; /* nor does it change the stack pointer or the caller */
	bool begins_atomic : 1; /* a load-exclusive */
	bool ends_atomic : 1; /* a store-exclusive */
};

/*
 * A decoder fills in @insn, which comes with its address and with no registers. It returns false
 * if it cannot be sure of the instruction's size and flow.
 */
typedef bool instruction_decoder(struct instruction *insn, const uint8_t *bytes);

instruction_decoder decode_x86_64, decode_i386, decode_arm64, decode_arm, decode_riscv64,
	decode_riscv32;

/* Returns the @count bits of @word that start at bit @low. */
static inline uint32_t bits_at(uint32_t word, unsigned int low, unsigned int count)
{
	return word >> low & ((1u << count) - 1);
}

/* Returns the low @count bits of @value, sign-extended. */
static inline uint64_t sign_extended(uint64_t value, unsigned int count)
{
	if (!count)
		return 0;
	return (uint64_t)((int64_t)(value << (64 - count)) >> (64 - count));
}

/* Instructions are little-endian on each of these architectures. */
static inline uint32_t word_from(const uint8_t *bytes)
{
	return bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

#endif
