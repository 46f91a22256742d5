// SPDX-License-Identifier: MIT
#include "symbols/exidx.h"

#include <elf.h>
#include <stdlib.h>

#define CANNOT_UNWIND 1
#define IS_COMPACT 0x80000000u
#define MAX_ENTRY_SIZE 1032

enum { SP = 13, LR, PC };

/* The target of a 31-bit offset from its own place. */
static uint32_t target_of(const struct exidx_table *table, size_t word)
{
	const uint32_t offset = table->words[word] & ~IS_COMPACT;

	return table->address + 4 * (uint32_t)word + (offset | (offset << 1 & IS_COMPACT));
}

static void read_table(struct exidx_table *table, const struct elf_file *elf, int fd,
		       uint32_t address, uint64_t size)
{
	const struct elf_segment *segment = elf_segment_at(elf, address);

	if (!segment)
		return;
	size = MIN(size, segment->address + segment->size - address);
	table->address = address;
	table->words = elf_file_read(elf, fd, segment->offset + address - segment->address, size);
	table->count = table->words ? (size_t)size / 4 : 0;
}

void exidx_init(struct exidx *exidx, const struct elf_file *elf, int fd)
{
	uint32_t low = UINT32_MAX, high = 0;

	*exidx = (struct exidx){ 0 };
	for (size_t i = 0; i < elf->segment_count && elf_is_arm(elf); i++)
		if (elf->segments[i].type == PT_ARM_EXIDX && !exidx->index.words)
			read_table(&exidx->index, elf, fd, (uint32_t)elf->segments[i].address,
				   elf->segments[i].size);

	if (!exidx->index.words)
		return;

	/* No segment says where the longer entries lie, but the index points to them all. */
	for (size_t word = 1; word < exidx->index.count; word += 2) {
		if (exidx->index.words[word] == CANNOT_UNWIND ||
		    exidx->index.words[word] & IS_COMPACT)
			continue;
		low = MIN(low, target_of(&exidx->index, word));
		high = MAX(high, target_of(&exidx->index, word));
	}
	if (low <= high)
		read_table(&exidx->entries, elf, fd, low, (uint64_t)high - low + MAX_ENTRY_SIZE);
}

void exidx_destroy(struct exidx *exidx)
{
	free(exidx->index.words);
	free(exidx->entries.words);
	*exidx = (struct exidx){ 0 };
}

/* Instructions are the bytes of words, the highest first. */
struct program {
	const uint32_t *words;
	size_t at;
	size_t end;
};

#define FINISH 0xb0

static uint32_t next_byte(struct program *program)
{
	const size_t at = program->at++;

	return at < program->end ? program->words[at / 4] >> (24 - at % 4 * 8) & 0xff : FINISH;
}

static bool find_program(const struct exidx *exidx, uint64_t address, struct program *program)
{
	size_t low = 0, high = exidx->index.count / 2, word, left = 1;
	const uint32_t *entry;

	while (low < high) {
		const size_t middle = (low + high) / 2;

		if (target_of(&exidx->index, 2 * middle) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low || exidx->index.words[2 * low - 1] == CANNOT_UNWIND)
		return false;

	entry = &exidx->index.words[2 * low - 1];
	if (!(*entry & IS_COMPACT)) {
		word = (target_of(&exidx->index, 2 * low - 1) - exidx->entries.address) / 4;
		if (word >= exidx->entries.count)
			return false;
		entry = &exidx->entries.words[word];
		left = exidx->entries.count - word;
	}

	if (*entry >> 24 == IS_COMPACT >> 24)
		*program = (struct program){ entry, 1, 4 };
	else if (*entry & IS_COMPACT)
		*program = (struct program){ entry, 2, 4 + 4 * (*entry >> 16 & 0xff) };
	else /* After the address of GCC's personality routine. */
		*program = (struct program){ entry, 5, left > 1 ? 8 + 4 * (entry[1] >> 24) : 8 };
	return program->end <= 4 * left;
}

static bool pop(struct machine *machine, uint32_t mask)
{
	uint64_t sp = machine->r[SP];

	for (unsigned int number = 0; number <= PC; number++) {
		if (!(mask >> number & 1))
			continue;
		if (!machine_read(machine, sp, &machine->r[number]))
			return false;
		sp += 4;
	}
	if (!(mask >> SP & 1))
		machine->r[SP] = sp;
	return mask;
}

static uint32_t read_uleb128(struct program *program)
{
	uint32_t value = 0, byte = 0x80;

	for (unsigned int shift = 0; byte & 0x80 && shift < 28; shift += 7) {
		byte = next_byte(program);
		value |= (byte & 0x7f) << shift;
	}
	return value;
}

/* Floating-point registers are only skipped. */
static bool execute(uint32_t op, struct program *program, struct machine *machine)
{
	uint64_t *sp = &machine->r[SP];

	switch (op) {
	case 0x00 ... 0x3f:
		*sp += 4 * op + 4;
		return true;
	case 0x40 ... 0x7f:
		*sp -= 4 * (op & 0x3f) + 4;
		return true;
	case 0x80 ... 0x8f:
		return pop(machine, (op & 0xf) << 12 | next_byte(program) << 4);
	case 0x90 ... 0x9f:
		*sp = machine->r[op & 0xf];
		return true;
	case 0xa0 ... 0xaf:
		return pop(machine, ((2u << (op & 7)) - 1) << 4 | (op >> 3 & 1) << LR);
	case 0xb1:
		return pop(machine, next_byte(program) & 0xf);
	case 0xb2:
		*sp += 0x204 + 4 * read_uleb128(program);
		return true;
	case 0xb3:
	case 0xc8:
	case 0xc9:
		*sp += 8 * (next_byte(program) & 0xf) + (op == 0xb3 ? 12 : 8);
		return true;
	case 0xb8 ... 0xbf:
	case 0xd0 ... 0xd7:
		*sp += 8 * (op & 7) + (op < 0xd0 ? 12 : 8);
		return true;
	default:
		return false;
	}
}

enum unwound exidx_step(const struct exidx *exidx, uint64_t address, struct machine *machine)
{
	struct program program;
	uint32_t op;

	if (!find_program(exidx, address, &program))
		return UNWIND_NO_RULE;
	machine->r[PC] = 0;
	while ((op = next_byte(&program)) != FINISH)
		if (!execute(op, &program, machine))
			return UNWIND_FAILED;

	/* Only a signal's frame restores the pc itself. */
	machine->pc_is_exact = machine->r[PC];
	machine->pc = machine->r[machine->pc_is_exact ? PC : LR];
	return UNWOUND;
}
