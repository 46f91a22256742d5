/* SPDX-License-Identifier: MIT */
/*
 * Nearly all CFI says only this: the frame address is one register plus an offset, and some others
 * are saved near it. Following such a rule costs far less than evaluating the CFI itself.
 */
#ifndef SYMBOLS_UNWIND_RULE_H
#define SYMBOLS_UNWIND_RULE_H

#include "symbols/unwind_state.h"

#define MAX_SAVED_REGISTERS 14

enum rule_kind { RULE_NONE, RULE_OUTERMOST, RULE_SAVED_REGISTERS };

struct unwind_rule {
	uint8_t kind; /* an enum rule_kind */
	uint8_t cfa_reg;
	uint8_t return_reg;
	uint8_t saved_count;
	int32_t cfa_offset;
	/* The saved registers lie within this many bytes below the frame address. */
	uint16_t span;
	struct saved_register {
		uint8_t reg;
		uint16_t offset; /* from the start of that span */
	} saved[MAX_SAVED_REGISTERS];
};

/* Steps to the calling frame. It gives UNWIND_NO_RULE if the copy lacks a part of the span. */
static ALWAYS_INLINE enum unwind_result unwind_by_rule(const struct unwind_rule *rule,
						       struct unwind_state *state)
{
	const struct saved_register *saved = rule->saved, *end = saved + rule->saved_count;
	const uint64_t cfa = state->regs[rule->cfa_reg] + (uint64_t)rule->cfa_offset;
	const uint64_t top = cfa - state->stack_address;
	const uint8_t *span;

	if (unlikely(rule->kind != RULE_SAVED_REGISTERS))
		return rule->kind == RULE_OUTERMOST ? UNWIND_OUTERMOST : UNWIND_NO_RULE;
	if (unlikely(top > state->stack_size || top < rule->span))
		return UNWIND_NO_RULE;

	span = state->stack + top - rule->span;
	if (state->abi->word == sizeof(uint64_t)) {
		for (; saved < end; saved++)
			memcpy(&state->regs[saved->reg], span + saved->offset, sizeof(uint64_t));
	} else {
		for (; saved < end; saved++) {
			uint32_t value;

			memcpy(&value, span + saved->offset, sizeof(value));
			state->regs[saved->reg] = value;
		}
	}
	state->regs[state->abi->sp] = cfa;
	state->pc = state->regs[rule->return_reg];
	state->pc_is_exact = false;
	return UNWIND_STEPPED;
}

#endif
