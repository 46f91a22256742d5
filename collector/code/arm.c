// SPDX-License-Identifier: MIT
/*
 * Decodes 32-bit ARM instructions, but not Thumb, which Linux cannot probe. Returns are not probed
 * in this code, so it is enough to tell the instructions from the literals between them.
 */
#include "code/instruction.h"

#define COND_ALWAYS 0xe
#define COND_EXTENSION 0xf
#define LR 14
#define PC 15

static bool is_return(uint32_t word)
{
	return (word & 0x0fffffff) == (0x012fff10 | LR) || /* BX LR */
	       (word & 0x0fff8000) == 0x08bd8000 || /* POP, with the pc among others */
	       (word & 0x0fffffff) == 0x049df004; /* POP, of the pc alone */
}

static bool writes_pc(uint32_t word)
{
	const bool is_data_processing = !bits_at(word, 26, 2) && bits_at(word, 23, 2) != 2;
	const bool is_ldr = (word & 0x0c100000) == 0x04100000 && (word & 0x02000010) != 0x02000010;

	return (word & 0x0ffffff0) == 0x012fff10 || /* BX */
	       (word & 0x0e108000) == 0x08108000 || /* LDM */
	       ((is_data_processing || is_ldr) && bits_at(word, 12, 4) == PC);
}

bool decode_arm(struct instruction *insn, const uint8_t *bytes)
{
	const uint32_t word = word_from(bytes), condition = word >> 28;

	insn->size = 4;
	if (condition == COND_EXTENSION) {
		if (bits_at(word, 25, 3) == 5) /* BLX, to Thumb code */
			insn->flow = FLOW_CALL;
		return true;
	}
	insn->is_conditional = condition != COND_ALWAYS;
	if (bits_at(word, 25, 3) == 5) { /* B, BL */
		insn->target = insn->address + 8 + sign_extended(word, 24) * 4;
		insn->flow = insn->is_conditional ? FLOW_BRANCH : FLOW_JUMP;
		if (bits_at(word, 24, 1))
			insn->flow = FLOW_CALL;
	} else if ((word & 0x0ffffff0) == 0x012fff30) { /* BLX */
		insn->flow = FLOW_CALL;
	} else if ((word & 0x0ff000f0) == 0x07f000f0) { /* UDF */
		insn->flow = FLOW_TRAP;
		insn->is_unsafe = true;
	} else if (is_return(word)) {
		insn->flow = FLOW_RETURN;
	} else if (writes_pc(word)) {
		insn->flow = FLOW_INDIRECT;
	} else if ((word & 0x0f800ff0) == 0x01800f90) { /* LDREX, STREX */
		insn->begins_atomic = bits_at(word, 20, 1);
		insn->ends_atomic = !insn->begins_atomic;
		insn->is_unsafe = true;
	} else if (bits_at(word, 24, 4) == 0xf) { /* SVC */
		insn->is_unsafe = true;
	} else if ((word & 0x0fbf0000) == 0x059f0000) { /* LDR of a literal that follows */
		insn->reference = insn->address + 8 + bits_at(word, 0, 12);
	}
	return true;
}
