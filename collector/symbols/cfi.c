// SPDX-License-Identifier: MIT
/*
 * libdw parses the CFI, and gives each rule as a DWARF expression. This file caches the rules by
 * address, and evaluates them against a copied stack.
 */
#include "symbols/cfi.h"

#if WITH_LIBDW
#include <dwarf.h>
#include <stdlib.h>

#include "base/map.h"
#include "symbols/libdw.h"

/* libdw reads .debug_frame only together with all the other debugging sections. */
#define MAX_FILE_WITH_DEBUG_FRAME (UINT64_C(32) << 20)
#define MAX_CACHED_RULES 512
#define MAX_EXPRESSION_DEPTH 16
#define X86_64_RIP 16 /* its DWARF register number */

struct cfi {
	Elf *elf;
	Dwarf_CFI *eh_frame; /* this and the next two may be NULL */
	Dwarf *dwarf;
	Dwarf_CFI *debug_frame; /* belongs to @dwarf */
	struct map rules; /* struct rules, by address */
};

/* How to recover the caller's registers at one address. */
struct rules {
	Dwarf_Frame *frame; /* NULL if the CFI does not cover the address */
	uint32_t saved_regs; /* a bit for each register that has a rule */
};

/* The stack machine that evaluates one DWARF expression. */
struct expression {
	const struct unwind_state *state;
	uint64_t cfa; /* the canonical frame address: the caller's stack pointer */
	uint64_t stack[MAX_EXPRESSION_DEPTH];
	size_t depth;
	bool is_value; /* the result is the value itself, and not its address */
};

static bool has_debug_frame(Elf *elf)
{
	GElf_Shdr header;
	size_t names;

	if (libdw.elf_getshdrstrndx(elf, &names))
		return false;
	for (Elf_Scn *scn = libdw.elf_nextscn(elf, NULL); scn; scn = libdw.elf_nextscn(elf, scn)) {
		const char *name;

		if (!libdw.gelf_getshdr(scn, &header))
			continue;
		name = libdw.elf_strptr(elf, names, header.sh_name);
		if (name && !strcmp(name, ".debug_frame"))
			return true;
	}
	return false;
}

struct cfi *cfi_new(int fd, uint64_t file_size)
{
	struct cfi *cfi;
	Elf *elf;

	if (!libdw_load())
		return NULL;
	/* The file is read and not mapped, since truncating a mapped one would send us SIGBUS. */
	elf = libdw.elf_begin(fd, ELF_C_READ, NULL);
	if (!elf)
		return NULL;
	cfi = xcalloc(1, sizeof(*cfi));
	cfi->elf = elf;
	cfi->eh_frame = libdw.dwarf_getcfi_elf(elf);
	if (file_size <= MAX_FILE_WITH_DEBUG_FRAME && has_debug_frame(elf))
		cfi->dwarf = libdw.dwarf_begin_elf(elf, DWARF_C_READ, NULL);
	cfi->debug_frame = libdw.dwarf_getcfi(cfi->dwarf);
	libdw.elf_cntl(elf, ELF_C_FDDONE);
	map_init(&cfi->rules);
	return cfi;
}

static void free_rules(struct cfi *cfi)
{
	map_for_each(&cfi->rules, entry)
		free(((struct rules *)entry->pointer)->frame);
	map_destroy_and_free(&cfi->rules);
}

void cfi_free(struct cfi *cfi)
{
	if (!cfi)
		return;
	free_rules(cfi);
	libdw.dwarf_cfi_end(cfi->eh_frame);
	libdw.dwarf_end(cfi->dwarf);
	libdw.elf_end(cfi->elf);
	free(cfi);
}

/* Returns what the CFI says of @address, for the caller to free(); or NULL. */
static Dwarf_Frame *find_frame(struct cfi *cfi, uint64_t address)
{
	Dwarf_Frame *frame;

	if (libdw.dwarf_cfi_addrframe(cfi->eh_frame, address, &frame) &&
	    libdw.dwarf_cfi_addrframe(cfi->debug_frame, address, &frame))
		return NULL;
	return frame;
}

/* Returns the rules at @address, from the cache if possible. They last until the next call. */
static const struct rules *rules_at(struct cfi *cfi, uint64_t address)
{
	const uint64_t key = address | UINT64_C(1) << 63; /* a map's key must not be 0 */
	struct rules *rules = map_find(&cfi->rules, key)->pointer;
	Dwarf_Op room[3], *ops;
	size_t count;

	if (rules)
		return rules;
	if (cfi->rules.count == MAX_CACHED_RULES) {
		free_rules(cfi);
		map_init(&cfi->rules);
	}
	rules = map_get(&cfi->rules, key, sizeof(*rules));
	rules->frame = find_frame(cfi, address);
	if (!rules->frame)
		return rules;
	for (int reg = 0; reg < RS_MAX_REGISTERS; reg++)
		if (!libdw.dwarf_frame_register(rules->frame, reg, room, &ops, &count) && count)
			rules->saved_regs |= 1u << reg;
	return rules;
}

static bool push(struct expression *expr, uint64_t value)
{
	if (expr->depth == MAX_EXPRESSION_DEPTH)
		return false;
	expr->stack[expr->depth++] = value;
	return true;
}

static bool push_register(struct expression *expr, uint64_t reg, uint64_t offset)
{
	/* The CFI of x86-64's PLT computes the frame address from the pc. */
	if (expr->state->abi == rs_convention(RS_ABI_X86_64) && reg == X86_64_RIP)
		return push(expr, expr->state->pc + offset);
	return reg < RS_MAX_REGISTERS && push(expr, expr->state->regs[reg] + offset);
}

/* Replaces the top two values by the result of @operation. */
static bool apply_binary(struct expression *expr, uint8_t operation)
{
	uint64_t *left, right;

	if (expr->depth < 2)
		return false;
	right = expr->stack[--expr->depth];
	left = &expr->stack[expr->depth - 1];

	switch (operation) {
	case DW_OP_plus:
		*left += right;
		return true;
	case DW_OP_minus:
		*left -= right;
		return true;
	case DW_OP_and:
		*left &= right;
		return true;
	case DW_OP_shl:
		*left <<= right % 64;
		return true;
	case DW_OP_ge:
		*left = (int64_t)*left >= (int64_t)right;
		return true;
	default:
		return false;
	}
}

/* Runs one operation. It knows those that compilers and C libraries use in CFI, and no others. */
static bool apply(struct expression *expr, const Dwarf_Op *op)
{
	uint64_t *top;

	switch (op->atom) {
	case DW_OP_call_frame_cfa:
		return push(expr, expr->cfa);
	case DW_OP_lit0 ... DW_OP_lit31:
		return push(expr, op->atom - DW_OP_lit0);
	case DW_OP_const1u ... DW_OP_consts:
		return push(expr, op->number);
	case DW_OP_breg0 ... DW_OP_breg31:
		return push_register(expr, op->atom - DW_OP_breg0, op->number);
	case DW_OP_bregx:
		return push_register(expr, op->number, op->number2);
	case DW_OP_regx:
		expr->is_value = true;
		return push_register(expr, op->number, 0);
	case DW_OP_stack_value:
		expr->is_value = true;
		return true;
	case DW_OP_plus_uconst:
		if (!expr->depth)
			return false;
		expr->stack[expr->depth - 1] += op->number;
		return true;
	case DW_OP_deref:
		if (!expr->depth)
			return false;
		top = &expr->stack[expr->depth - 1];
		return unwind_read_stack(expr->state, *top, top);
	default:
		return apply_binary(expr, op->atom);
	}
}

/* Evaluates @ops. Unless @is_value, or they say so themselves, they give the value's address. */
static bool evaluate(const struct unwind_state *state, uint64_t cfa, bool is_value,
		     const Dwarf_Op *ops, size_t count, uint64_t *value)
{
	struct expression expr;
	uint64_t result;

	/* An initializer would also clear the stack, for each register of each frame. */
	expr.state = state;
	expr.cfa = cfa;
	expr.depth = 0;
	expr.is_value = is_value;
	for (size_t i = 0; i < count; i++)
		if (!apply(&expr, &ops[i]))
			return false;
	if (!expr.depth)
		return false;
	result = expr.stack[expr.depth - 1];
	if (state->abi->word == sizeof(uint32_t))
		result = (uint32_t)result;
	if (!expr.is_value)
		return unwind_read_stack(state, result, value);
	*value = result;
	return true;
}

/*
 * Sets *@value to the caller's value of @reg, unless the rule is "same value". For the rule
 * "undefined" it returns UNWIND_OUTERMOST, since that is what it means for the return address.
 */
static enum unwind_result restore_register(Dwarf_Frame *frame, int reg,
					   const struct unwind_state *callee, uint64_t cfa,
					   uint64_t *value)
{
	Dwarf_Op room[3], *ops;
	size_t count;

	if (libdw.dwarf_frame_register(frame, reg, room, &ops, &count))
		return UNWIND_FAILED;
	/* libdw gives both rules as no operations, and tells them apart by the pointer. */
	if (!count && ops)
		return UNWIND_OUTERMOST;
	if (count && !evaluate(callee, cfa, false, ops, count, value))
		return UNWIND_FAILED;
	return UNWIND_STEPPED;
}

enum unwind_result cfi_step(struct cfi *cfi, uint64_t address, struct unwind_state *state)
{
	const struct rules *rules;
	struct unwind_state callee;
	enum unwind_result result;
	int return_reg;
	Dwarf_Op *ops;
	uint64_t cfa;
	size_t count;

	if (!cfi)
		return UNWIND_NO_RULE;
	rules = rules_at(cfi, address);
	if (!rules->frame)
		return UNWIND_NO_RULE;

	callee = *state;
	/* The caller of a signal frame was interrupted, so its pc is exact. */
	return_reg = libdw.dwarf_frame_info(rules->frame, NULL, NULL, &state->pc_is_exact);
	if (return_reg < 0 || return_reg >= RS_MAX_REGISTERS)
		return UNWIND_FAILED;
	if (libdw.dwarf_frame_cfa(rules->frame, &ops, &count) ||
	    !evaluate(&callee, 0, true, ops, count, &cfa))
		return UNWIND_FAILED;

	state->pc = callee.regs[return_reg];
	state->regs[state->abi->sp] = cfa;
	result = restore_register(rules->frame, return_reg, &callee, cfa, &state->pc);
	if (result != UNWIND_STEPPED)
		return result;

	/* A register that cannot be restored keeps its value: the next step may not need it. */
	for (uint32_t left = rules->saved_regs; left; left &= left - 1) {
		const int reg = __builtin_ctz(left);

		restore_register(rules->frame, reg, &callee, cfa, &state->regs[reg]);
	}
	return UNWIND_STEPPED;
}

/* Adds the rule for @reg to @rule, with its distance below the frame address for its offset. */
static bool compile_register(struct unwind_rule *rule, Dwarf_Frame *frame, int reg,
			     const struct rs_convention *abi)
{
	Dwarf_Op room[3], *ops;
	uint64_t below;
	size_t count;

	if (libdw.dwarf_frame_register(frame, reg, room, &ops, &count))
		return false;
	if (!count) {
		if (ops && reg == rule->return_reg)
			rule->kind = RULE_OUTERMOST;
		return true;
	}
	if (count != 2 || ops[0].atom != DW_OP_call_frame_cfa)
		return false;
	if (reg == abi->sp)
		return ops[1].atom == DW_OP_stack_value;

	below = -ops[1].number;
	if (ops[1].atom != DW_OP_plus_uconst || below < abi->word || below > UINT16_MAX ||
	    rule->saved_count == MAX_SAVED_REGISTERS)
		return false;
	rule->saved[rule->saved_count++] = (struct saved_register){ (uint8_t)reg, (uint16_t)below };
	rule->span = MAX(rule->span, (uint16_t)below);
	return true;
}

static bool compile(struct unwind_rule *rule, Dwarf_Frame *frame, const struct rs_convention *abi)
{
	bool is_signal_frame;
	const int return_reg = libdw.dwarf_frame_info(frame, NULL, NULL, &is_signal_frame);
	Dwarf_Op *cfa;
	size_t count;

	if (is_signal_frame || return_reg < 0 || return_reg >= RS_MAX_REGISTERS ||
	    return_reg == abi->sp)
		return false;
	if (libdw.dwarf_frame_cfa(frame, &cfa, &count) || count != 1 || cfa->atom != DW_OP_bregx ||
	    cfa->number >= abi->register_count || cfa->number2 > INT32_MAX)
		return false;
	*rule = (struct unwind_rule){
		.kind = RULE_SAVED_REGISTERS,
		.cfa_reg = (uint8_t)cfa->number,
		.cfa_offset = (int32_t)cfa->number2,
		.return_reg = (uint8_t)return_reg,
	};
	for (int reg = 0; reg < RS_MAX_REGISTERS; reg++)
		if (!compile_register(rule, frame, reg, abi))
			return false;
	for (size_t i = 0; i < rule->saved_count; i++)
		rule->saved[i].offset = rule->span - rule->saved[i].offset;
	return true;
}

struct unwind_rule cfi_rule(struct cfi *cfi, uint64_t address, const struct rs_convention *abi)
{
	Dwarf_Frame *frame = cfi ? find_frame(cfi, address) : NULL;
	struct unwind_rule rule;

	if (!frame || !compile(&rule, frame, abi))
		rule = (struct unwind_rule){ .kind = RULE_NONE };
	free(frame);
	return rule;
}

#else
struct cfi *cfi_new(int fd, uint64_t file_size)
{
	return NULL;
}

void cfi_free(struct cfi *cfi)
{
}

enum unwind_result cfi_step(struct cfi *cfi, uint64_t address, struct unwind_state *state)
{
	return UNWIND_NO_RULE;
}

struct unwind_rule cfi_rule(struct cfi *cfi, uint64_t address, const struct rs_convention *abi)
{
	return (struct unwind_rule){ .kind = RULE_NONE };
}
#endif
