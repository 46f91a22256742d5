// SPDX-License-Identifier: MIT
/*
 * An index entry is a function's address, and then a word that is EXIDX_CANTUNWIND, holds the
 * unwind instructions, or points to them in .ARM.extab. The instructions are a byte code that
 * undoes the function's prologue.
 */
#include "symbols/exidx.h"

#include <elf.h>
#include <stdlib.h>

#define EXIDX_CANTUNWIND 1
/* The word holds unwind instructions in the "compact model", and not an offset. */
#define COMPACT_MODEL 0x80000000u
/* A personality routine's address, a word with the length, and up to 256 more words. */
#define MAX_ENTRY_SIZE 1032
#define OP_FINISH 0xb0

enum { SP = 13, LR, PC };

/* A function's unwind instructions. They fill each word from its highest byte down. */
struct instructions {
	const uint32_t *words;
	size_t next; /* this and @end count bytes */
	size_t end;
};

/* Returns the address in a prel31 word, which is a signed 31-bit offset from the word itself. */
static uint32_t prel31_target(const struct exidx_table *table, size_t word)
{
	const uint32_t offset = table->words[word] & 0x7fffffff;
	const uint32_t sign = (offset << 1) & 0x80000000;

	return table->address + 4 * (uint32_t)word + (offset | sign);
}

/* Reads @size bytes at @address, or fewer if their segment ends first. */
static void read_table(struct exidx_table *table, const struct elf_file *elf, int fd,
		       uint32_t address, uint64_t size)
{
	const struct elf_segment *segment = elf_segment_at(elf, address);

	if (!segment)
		return;
	size = MIN(size, segment->address + segment->size - address);
	table->address = address;
	table->words = elf_file_read(elf, fd, segment->offset + address - segment->address, size);
	if (table->words)
		table->count = (size_t)size / 4;
}

/* No program header says where .ARM.extab lies, so this reads all that the index points to. */
static void read_extab(struct exidx *exidx, const struct elf_file *elf, int fd)
{
	const struct exidx_table *index = &exidx->index;
	uint32_t low = UINT32_MAX, high = 0;

	for (size_t word = 1; word < index->count; word += 2) {
		if (index->words[word] == EXIDX_CANTUNWIND || (index->words[word] & COMPACT_MODEL))
			continue;
		low = MIN(low, prel31_target(index, word));
		high = MAX(high, prel31_target(index, word));
	}
	if (low <= high)
		read_table(&exidx->extab, elf, fd, low, (uint64_t)high - low + MAX_ENTRY_SIZE);
}

void exidx_init(struct exidx *exidx, const struct elf_file *elf, int fd)
{
	*exidx = (struct exidx){ 0 };
	if (!elf_is_arm(elf))
		return;
	for (size_t i = 0; i < elf->segment_count && !exidx->index.words; i++) {
		const struct elf_segment *segment = &elf->segments[i];

		if (segment->type == PT_ARM_EXIDX)
			read_table(&exidx->index, elf, fd, (uint32_t)segment->address,
				   segment->size);
	}
	if (exidx->index.words)
		read_extab(exidx, elf, fd);
}

void exidx_destroy(struct exidx *exidx)
{
	free(exidx->index.words);
	free(exidx->extab.words);
	*exidx = (struct exidx){ 0 };
}

/* Takes the next byte. Past the end there is an implied "finish". */
static uint32_t next_byte(struct instructions *code)
{
	const size_t at = code->next++;

	if (at >= code->end)
		return OP_FINISH;
	return (code->words[at / 4] >> (24 - at % 4 * 8)) & 0xff;
}

/* Returns the number of the second word of the index entry that covers @address, or 0. */
static size_t search_index(const struct exidx_table *index, uint64_t address)
{
	size_t low = 0, high = index->count / 2;

	while (low < high) {
		const size_t middle = (low + high) / 2;

		if (prel31_target(index, 2 * middle) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? 2 * low - 1 : 0;
}

/* Returns false if the function at @address has no instructions, or they overrun their table. */
static bool find_instructions(const struct exidx *exidx, uint64_t address,
			      struct instructions *code)
{
	const size_t word = search_index(&exidx->index, address);
	const uint32_t *entry;
	size_t words_left = 1;

	if (!word || exidx->index.words[word] == EXIDX_CANTUNWIND)
		return false;

	entry = &exidx->index.words[word];
	if (!(*entry & COMPACT_MODEL)) {
		const size_t at = (prel31_target(&exidx->index, word) - exidx->extab.address) / 4;

		if (at >= exidx->extab.count)
			return false;
		entry = &exidx->extab.words[at];
		words_left = exidx->extab.count - at;
	}

	if (*entry >> 24 == COMPACT_MODEL >> 24) {
		/* Personality routine 0 has three bytes of instructions. */
		*code = (struct instructions){ entry, 1, 4 };
	} else if (*entry & COMPACT_MODEL) {
		/* Routines 1 and 2 have a byte that counts the further words. */
		*code = (struct instructions){ entry, 2, 4 + 4 * ((*entry >> 16) & 0xff) };
	} else if (words_left > 1) {
		/* In GCC's generic model, such a byte follows the personality routine's address. */
		*code = (struct instructions){ entry, 5, 8 + 4 * (entry[1] >> 24) };
	} else {
		return false;
	}
	return code->end <= 4 * words_left;
}

/* Pops the registers in @mask. An empty mask means "refuse to unwind". */
static bool pop(struct unwind_state *state, uint32_t mask)
{
	uint64_t sp = state->regs[SP];

	for (unsigned int reg = 0; reg <= PC; reg++) {
		if (!(mask & (1u << reg)))
			continue;
		if (!unwind_read_stack(state, sp, &state->regs[reg]))
			return false;
		sp += 4;
	}
	if (!(mask & (1u << SP)))
		state->regs[SP] = sp;
	return mask != 0;
}

static uint32_t read_uleb128(struct instructions *code)
{
	uint32_t value = 0;

	for (unsigned int shift = 0; shift < 28; shift += 7) {
		const uint32_t byte = next_byte(code);

		value |= (byte & 0x7f) << shift;
		if (!(byte & 0x80))
			break;
	}
	return value;
}

/* Runs the instruction that starts with @op. Floating-point registers are skipped, not restored. */
static bool execute(uint32_t op, struct instructions *code, struct unwind_state *state)
{
	uint64_t *sp = &state->regs[SP];

	switch (op) {
	case 0x00 ... 0x3f: /* sp += a small size */
		*sp += 4 * op + 4;
		return true;
	case 0x40 ... 0x7f: /* sp -= a small size */
		*sp -= 4 * (op & 0x3f) + 4;
		return true;
	case 0x80 ... 0x8f: /* pop any of r4 to r15 */
		return pop(state, (op & 0xf) << 12 | next_byte(code) << 4);
	case 0x90 ... 0x9f: /* sp = a register */
		*sp = state->regs[op & 0xf];
		return true;
	case 0xa0 ... 0xaf: /* pop r4 to r(4 + the low three bits), and lr if bit 3 is set */
		return pop(state, ((2u << (op & 7)) - 1) << 4 | ((op >> 3) & 1) << LR);
	case 0xb1: /* pop any of r0 to r3 */
		return pop(state, next_byte(code) & 0xf);
	case 0xb2: /* sp += a large size */
		*sp += 0x204 + 4 * read_uleb128(code);
		return true;
	case 0xb3: /* pop VFP registers that FSTMFDX saved, with its extra word */
		*sp += 8 * (next_byte(code) & 0xf) + 12;
		return true;
	case 0xb8 ... 0xbf: /* the same, from d8 up */
		*sp += 8 * (op & 7) + 12;
		return true;
	case 0xc8 ... 0xc9: /* pop VFP registers that VPUSH saved */
		*sp += 8 * (next_byte(code) & 0xf) + 8;
		return true;
	case 0xd0 ... 0xd7: /* the same, from d8 up */
		*sp += 8 * (op & 7) + 8;
		return true;
	default:
		return false;
	}
}

enum unwind_result exidx_step(const struct exidx *exidx, uint64_t address,
			      struct unwind_state *state)
{
	struct instructions code;

	if (!find_instructions(exidx, address, &code))
		return UNWIND_NO_RULE;
	state->regs[PC] = 0;
	for (uint32_t op = next_byte(&code); op != OP_FINISH; op = next_byte(&code))
		if (!execute(op, &code, state))
			return UNWIND_FAILED;

	/* Only a signal frame pops the pc itself. Any other returns through lr. */
	state->pc_is_exact = state->regs[PC] != 0;
	if (state->pc_is_exact)
		state->pc = state->regs[PC];
	else
		state->pc = state->regs[LR];
	return UNWIND_STEPPED;
}
