// SPDX-License-Identifier: MIT
/*
 * The input is an ELF file that a traced process has mapped. The target stops a thread at several
 * places in each of its functions, and has the resolver unwind and name the stack.
 */
#include <elf.h>
#include <sys/stat.h>
#include <sanitizer/lsan_interface.h>

#include "fuzz.h"
#include "symbols/resolver.h"

/* It is above the kernel's largest pid, so that /proc has no such process. */
#define TGID 0x7ffffff0
#define LOAD_ADDRESS 0x10000000
#define STACK_ADDRESS 0x70000000
#define STACK_WORDS 512
#define MAX_FUNCTIONS 16

struct process {
	struct resolver resolver;
	const struct binary *binary;
	enum rs_abi abi;
	uint8_t stack[STACK_WORDS * sizeof(uint64_t)];
};

/* libelf 0.188 leaks the section names of some damaged files, within dwarf_getcfi_elf(). */
const char *__lsan_default_suppressions(void)
{
	return "leak:libelf.so";
}

static void name_kernel_function(void *context, uint64_t address, char *name, size_t room)
{
	copy_text(name, room, "schedule", SIZE_MAX);
}

static enum rs_abi abi_of(const struct elf_file *elf)
{
	switch (elf->machine) {
	case EM_ARM:
		return RS_ABI_ARM;
	case EM_AARCH64:
		return RS_ABI_ARM64;
	default:
		return RS_ABI_X86_64;
	}
}

/* Returns the pc that lies @offset bytes into @function, where the process has mapped it. */
static uint64_t pc_in(const struct process *process, const struct elf_function *function,
		      uint64_t offset)
{
	const struct elf_segment *segment = elf_segment_at(&process->binary->elf,
							   function->address);
	uint64_t pc = LOAD_ADDRESS + function->address + offset;

	if (segment)
		pc += segment->offset - segment->address;
	return function->is_thumb ? pc | 1 : pc;
}

/* Makes every word a return address: in the seeds, some functions begin with a 4-byte call. */
static void fill_stack(struct process *process)
{
	const struct elf_functions *functions = &process->binary->functions;
	const size_t word = rs_convention(process->abi)->word;

	for (size_t i = 0; i < STACK_WORDS; i++) {
		const uint64_t pc = pc_in(process, &functions->all[i % functions->count], 4);

		memcpy(process->stack + i * word, &pc, word);
	}
}

/* Resolves the stack of a thread at @pc: from registers and a copy, and then from a list. */
static void resolve_at(struct process *process, uint64_t pc, enum rs_stack_kind kind)
{
	const struct rs_convention *abi = rs_convention(process->abi);
	rs_u64 words[1 + RS_MAX_REGISTERS];
	struct raw_stack raw = {
		.fields = { .kind = kind,
			    .abi = process->abi,
			    .flags = RS_STACK_HAS_REGISTERS,
			    .user_count = 1 + abi->register_count,
			    .copied = STACK_WORDS * abi->word },
		.tgid = TGID,
		.words = words,
		.copy = process->stack,
	};
	const struct callstack *stack;

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		words[i] = pc;
	words[1 + abi->sp] = STACK_ADDRESS;
	words[1 + abi->fp] = STACK_ADDRESS + 64;
	stack = resolve_stack(&process->resolver, &raw);
	assert(stack->count >= 1 && stack->count <= RS_MAX_USER_FRAMES + 1);

	raw.fields = (struct rs_stack){ .abi = process->abi, .kernel_count = 1, .user_count = 2 };
	stack = resolve_stack(&process->resolver, &raw);
	assert(stack->is_in_kernel && stack == resolve_stack(&process->resolver, &raw));
}

static void visit_functions(struct process *process)
{
	const struct elf_functions *functions = &process->binary->functions;

	fill_stack(process);
	for (size_t i = 0; i < MIN(functions->count, MAX_FUNCTIONS); i++) {
		const struct elf_function *function = &functions->all[i];
		const uint64_t start = pc_in(process, function, 0);

		assert(elf_function_named(functions, functions->names + function->name));
		assert(resolve_caller(&process->resolver, TGID, start + 4)->count == 1);
		resolve_at(process, start, RS_STACK_PROBE);
		resolve_at(process, start, RS_STACK_CPU);
		resolve_at(process, pc_in(process, function, function->size / 8 * 4), RS_STACK_CPU);
		resolve_at(process, pc_in(process, function, function->size), RS_STACK_CPU);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct rs_mapping mapping = { LOAD_ADDRESS, LOAD_ADDRESS + size + 1, .tgid = TGID };
	const struct input_file file = as_file(data, size);
	struct binaries binaries;
	struct functions kernel;
	struct process process;
	struct stat status;

	assert(!fstat(file.fd, &status));
	mapping.file.inode = status.st_ino;
	binaries_init(&binaries, true);
	functions_init(&kernel, name_kernel_function, NULL);
	resolver_init(&process.resolver, &binaries, &kernel);

	mapped_file_identify(&mapping, file.path, 0, 0, 0);
	spaces_take(&process.resolver.spaces,
		    &(struct event){ .type = RS_MAPPING,
				     .fields = &mapping,
				     .text = file.path,
				     .text_size = (uint32_t)strlen(file.path) });
	process.binary = binaries_load(
		&binaries, space_find(spaces_of(&process.resolver.spaces, TGID), LOAD_ADDRESS));
	process.abi = abi_of(&process.binary->elf);
	if (process.binary->functions.count)
		visit_functions(&process);

	/* The binary is taken for unused, and so is freed. */
	binaries_sweep(&binaries, 1000 * NS_PER_S);
	binaries_sweep(&binaries, 2000 * NS_PER_S);
	assert(!binaries.by_key.count && !binaries.size);
	resolver_take_late_tables(&process.resolver);
	resolver_reset(&process.resolver);
	resolver_destroy(&process.resolver);
	functions_destroy(&kernel);
	binaries_destroy(&binaries);
	mapped_files_release(UINT64_MAX);
	close(file.fd);
	return 0;
}
