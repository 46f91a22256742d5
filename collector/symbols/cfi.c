// SPDX-License-Identifier: MIT
#include "symbols/cfi.h"

#if WITH_LIBDW
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdlib.h>

#include "base/map.h"

/* libdw reads .debug_frame only together with all the other debugging sections. */
#define MAX_FILE_WITH_DEBUG_FRAME (UINT64_C(32) << 20)
#define MAX_KEPT_RULES 4096
#define MAX_OPERANDS 16

struct cfi {
	Elf *elf;
	Dwarf_CFI *eh_frame;
	Dwarf *dwarf;
	Dwarf_CFI *debug_frame;
	struct map rules; /* by address */
};

struct rules {
	Dwarf_Frame *frame; /* NULL if there are none */
	uint32_t restored; /* a bit for each register that has one */
};

static bool has_debug_frame(Elf *elf)
{
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return false;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		const char *name = gelf_getshdr(section, &header) ?
					   elf_strptr(elf, names, header.sh_name) :
					   NULL;

		if (name && !strcmp(name, ".debug_frame"))
			return true;
	}
	return false;
}

struct cfi *cfi_new(int fd, uint64_t file_size)
{
	struct cfi *cfi;
	Elf *elf;

	/* Not mapped: a file that is truncated under a mapping would kill us. */
	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ, NULL);
	if (!elf)
		return NULL;
	cfi = xcalloc(1, sizeof(*cfi));
	cfi->elf = elf;
	cfi->eh_frame = dwarf_getcfi_elf(elf);
	if (file_size <= MAX_FILE_WITH_DEBUG_FRAME && has_debug_frame(elf))
		cfi->dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
	cfi->debug_frame = dwarf_getcfi(cfi->dwarf);
	elf_cntl(elf, ELF_C_FDDONE);
	map_init(&cfi->rules);
	return cfi;
}

static void forget_rules(struct cfi *cfi)
{
	map_for_each(&cfi->rules, entry)
		free(((struct rules *)entry->pointer)->frame);
	map_destroy_and_free(&cfi->rules);
}

static const struct rules *rules_at(struct cfi *cfi, uint64_t address)
{
	struct rules *rules = map_find(&cfi->rules, address | UINT64_C(1) << 63)->pointer;
	Dwarf_Op room[3], *ops;
	size_t count;

	if (rules)
		return rules;
	if (cfi->rules.count == MAX_KEPT_RULES) {
		forget_rules(cfi);
		map_init(&cfi->rules);
	}
	rules = map_get(&cfi->rules, address | UINT64_C(1) << 63, sizeof(*rules));
	if (dwarf_cfi_addrframe(cfi->eh_frame, address, &rules->frame) &&
	    dwarf_cfi_addrframe(cfi->debug_frame, address, &rules->frame))
		rules->frame = NULL;
	for (int number = 0; rules->frame && number < RS_MAX_REGISTERS; number++)
		if (!dwarf_frame_register(rules->frame, number, room, &ops, &count) && count)
			rules->restored |= 1u << number;
	return rules;
}

void cfi_free(struct cfi *cfi)
{
	if (!cfi)
		return;
	forget_rules(cfi);
	dwarf_cfi_end(cfi->eh_frame);
	dwarf_end(cfi->dwarf);
	elf_end(cfi->elf);
	free(cfi);
}

struct evaluation {
	const struct machine *machine;
	uint64_t cfa;
	uint64_t operands[MAX_OPERANDS];
	size_t depth;
	bool is_value; /* and not the address of one */
};

static bool push(struct evaluation *state, uint64_t value)
{
	if (state->depth == MAX_OPERANDS)
		return false;
	state->operands[state->depth++] = value;
	return true;
}

static bool push_register(struct evaluation *state, uint64_t number, uint64_t offset)
{
	/* The stubs of x86-64's PLT go by the pc, which is its register 16. */
	if (state->machine->abi == rs_convention(RS_ABI_X86_64) && number == 16)
		return push(state, state->machine->pc + offset);
	return number < RS_MAX_REGISTERS && push(state, state->machine->r[number] + offset);
}

static bool combine(uint8_t operation, uint64_t *left, uint64_t right)
{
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

/* The operations that compilers and C libraries use in call frames. */
static bool apply(struct evaluation *state, const Dwarf_Op *op)
{
	uint64_t *top = state->depth ? &state->operands[state->depth - 1] : NULL;

	switch (op->atom) {
	case DW_OP_call_frame_cfa:
		return push(state, state->cfa);
	case DW_OP_lit0 ... DW_OP_lit31:
		return push(state, op->atom - DW_OP_lit0);
	case DW_OP_const1u ... DW_OP_consts:
		return push(state, op->number);
	case DW_OP_breg0 ... DW_OP_breg31:
		return push_register(state, op->atom - DW_OP_breg0, op->number);
	case DW_OP_bregx:
		return push_register(state, op->number, op->number2);
	case DW_OP_regx:
		state->is_value = true;
		return push_register(state, op->number, 0);
	case DW_OP_stack_value:
		state->is_value = true;
		return true;
	case DW_OP_plus_uconst:
		return top && combine(DW_OP_plus, top, op->number);
	case DW_OP_deref:
		return top && machine_read(state->machine, *top, top);
	default:
		return state->depth > 1 && state->depth-- && combine(op->atom, top - 1, *top);
	}
}

static bool evaluate(const struct machine *machine, uint64_t cfa, bool is_value,
		     const Dwarf_Op *ops, size_t count, uint64_t *value)
{
	struct evaluation state;
	uint64_t result;

	state.machine = machine;
	state.cfa = cfa;
	state.depth = 0;
	state.is_value = is_value;
	for (size_t i = 0; i < count; i++)
		if (!apply(&state, &ops[i]))
			return false;
	if (!state.depth)
		return false;
	result = state.operands[state.depth - 1];
	if (state.machine->abi->word == sizeof(uint32_t))
		result = (uint32_t)result;
	if (!state.is_value)
		return machine_read(state.machine, result, value);
	*value = result;
	return true;
}

/* Leaves *@value alone if the frame has. UNWOUND_ALL means that the caller has no such value. */
static enum unwound recover(Dwarf_Frame *frame, int number, const struct machine *machine,
			    uint64_t cfa, uint64_t *value)
{
	Dwarf_Op room[3], *ops;
	size_t count;

	if (dwarf_frame_register(frame, number, room, &ops, &count))
		return UNWIND_FAILED;
	if (!count)
		return ops ? UNWOUND_ALL : UNWOUND;
	return evaluate(machine, cfa, false, ops, count, value) ? UNWOUND : UNWIND_FAILED;
}

enum unwound cfi_step(struct cfi *cfi, uint64_t address, struct machine *machine)
{
	const struct rules *rules = cfi ? rules_at(cfi, address) : NULL;
	Dwarf_Frame *frame = rules ? rules->frame : NULL;
	const struct machine callee = *machine;
	enum unwound result;
	int return_column;
	Dwarf_Op *ops;
	uint64_t cfa;
	size_t count;

	if (!frame)
		return UNWIND_NO_RULE;
	return_column = dwarf_frame_info(frame, NULL, NULL, &machine->pc_is_exact);
	if (return_column < 0 || return_column >= RS_MAX_REGISTERS ||
	    dwarf_frame_cfa(frame, &ops, &count) || !evaluate(&callee, 0, true, ops, count, &cfa))
		return UNWIND_FAILED;

	machine->pc = callee.r[return_column];
	result = recover(frame, return_column, &callee, cfa, &machine->pc);
	machine->r[machine->abi->sp] = cfa;
	for (uint32_t left = rules->restored; left && result == UNWOUND; left &= left - 1)
		recover(frame, __builtin_ctz(left), &callee, cfa, &machine->r[__builtin_ctz(left)]);
	return result;
}

#else
struct cfi *cfi_new(int fd, uint64_t file_size)
{
	return NULL;
}

void cfi_free(struct cfi *cfi)
{
}

enum unwound cfi_step(struct cfi *cfi, uint64_t address, struct machine *machine)
{
	return UNWIND_NO_RULE;
}
#endif
