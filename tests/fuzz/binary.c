// SPDX-License-Identifier: MIT
/* A traced process chooses its files, its code and its stack: here all are the same bytes. */
#include <elf.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fuzz.h"
#include "symbols/arm_code.h"
#include "symbols/exidx.h"

static bool read_code(void *context, uint32_t address, uint16_t *halfword)
{
	const struct unwind_state *machine = context;

	if (address / 2 >= machine->stack_size / 2)
		return false;
	memcpy(halfword, machine->stack + (address & ~1u), sizeof(*halfword));
	return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char start[] = { ELFMAG0,	   'E', 'L', 'F', size % 2 ? ELFCLASS32 : ELFCLASS64,
			       ELFDATA2LSB };
	const struct unwind_state first = { .abi = rs_convention(RS_ABI_ARM),
				       .pc = size % 2,
				       .pc_is_exact = size % 4 < 2,
				       .stack = data,
				       .stack_size = size };
	const int fd = memfd_create("binary", 0);
	struct elf_functions functions;
	struct unwind_state machine = first;
	struct exidx exidx;
	struct elf_file elf;

	if (arm_code_step(&machine, read_code, (void *)&first) != UNWIND_STEPPED)
		assert(machine.pc == first.pc && !memcmp(machine.regs, first.regs, sizeof(first.regs)));
	assert(write(fd, start, sizeof(start)) > 0 && write(fd, data, size) == (ssize_t)size);
	if (elf_file_init(&elf, fd)) {
		elf.machine = EM_ARM;
		elf_functions_init(&functions, &elf, fd);
		elf_function_at(&functions, elf.entry);
		elf_functions_destroy(&functions);
		exidx_init(&exidx, &elf, fd);
		exidx_step(&exidx, elf.entry, &machine);
		exidx_destroy(&exidx);
	}
	elf_file_destroy(&elf);
	close(fd);
	return 0;
}
