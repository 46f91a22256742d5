// SPDX-License-Identifier: MIT
#include "symbols/resolver.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "symbols/arm_code.h"

/* An entry point only sets up the call that never returns. */
#define ENTRY_POINT_SIZE 64
#define MAX_KNOWN_STACKS 8192

struct known_frame {
	struct frame *frame;
	bool is_tracing; /* it is only there because we are */
	bool is_root; /* what lies beyond it does not matter */
};

/* The frames, innermost first, fill the array from its end. */
struct builder {
	struct resolver *resolver;
	struct frame *frames[MAX_FRAMES];
	size_t first;
	bool has_root;
};

struct raw_stack *raw_stack_keep(const struct raw_stack *view)
{
	const size_t size = (view->fields.kernel_count + view->fields.user_count) *
			    sizeof(uint64_t);
	struct raw_stack *raw = malloc(sizeof(*raw) + size + view->fields.copied);

	if (!raw)
		out_of_memory();
	*raw = *view;
	raw->words = memcpy(raw + 1, view->words, size);
	if (view->fields.copied)
		raw->copy = memcpy((uint8_t *)(raw + 1) + size, view->copy, view->fields.copied);
	return raw;
}

static void start_store(struct resolver *resolver)
{
	callstacks_init(&resolver->store);
	map_init(&resolver->kernel_frames);
	map_init(&resolver->user_frames);
	map_init(&resolver->known_stacks);
}

static void end_store(struct resolver *resolver)
{
	callstacks_destroy(&resolver->store);
	map_destroy_and_free(&resolver->kernel_frames);
	map_destroy_and_free(&resolver->user_frames);
	map_destroy(&resolver->known_stacks);
}

void resolver_init(struct resolver *resolver, struct binaries *binaries, struct functions *kernel)
{
	*resolver = (struct resolver){ .binaries = binaries, .kernel = kernel };
	spaces_init(&resolver->spaces);
	start_store(resolver);
}

void resolver_destroy(struct resolver *resolver)
{
	end_store(resolver);
	spaces_destroy(&resolver->spaces);
}

void resolver_forget(struct resolver *resolver)
{
	end_store(resolver);
	start_store(resolver);
}

static const struct known_frame *kernel_frame(struct resolver *resolver, uint64_t address)
{
	static const char *const tracing[] = {
		"*\\[ringside\\]", "*traceiter_*",    "trace_*", "*stack_trace*",
		"arch_stack_walk", "walk_stackframe", NULL
	};
	/* In an interrupt, the frames beyond these are another's. */
	static const char *const roots[] = { "handle_softirqs",	 "__do_softirq",
					     "*sysvec_*",	 "*common_interrupt",
					     "gic_handle_irq",	 "generic_handle_arch_irq",
					     "handle_riscv_irq", NULL };
	struct known_frame *known = map_get(&resolver->kernel_frames, MAX(address, 1),
					    sizeof(*known));

	if (unlikely(!known->frame)) {
		const char *name = functions_caller(resolver->kernel, address)->name;

		known->frame = callstacks_plain_frame(&resolver->store, KERNEL_IMAGE, name);
		known->is_tracing = matches_any(name, tracing);
		known->is_root = matches_any(name, roots);
	}
	return known;
}

/* The vDSO that we can read is that of our own ABI. */
static bool is_foreign(const struct binary *binary, const struct rs_mapping *mapping)
{
	return !binary->elf.is_narrow && mapping->end <= UINT32_MAX &&
	       !strcmp(binary->path, VDSO_PATH);
}

static void describe_user_frame(struct resolver *resolver, struct known_frame *known,
				const struct rs_mapping *mapping, uint64_t offset)
{
	static const char *const roots[] = { "main", "__libc_start_main", "start_thread", NULL };
	const struct binary *binary = binaries_load(resolver->binaries, mapping);
	const struct elf_segment *code = elf_code_at_offset(&binary->elf, offset);
	const struct image like = {
		.build_id = binary->build_id,
		.has_bias = code,
		.bias = code ? code->address - code->offset : 0,
		.offset = mapping->offset,
	};
	const uint64_t address = offset + like.bias;
	const char *name = code ? elf_function_at(&binary->functions, address) : NULL;
	const char *slash = strrchr(binary->path, '/');
	char place[MAX_FRAME_NAME];

	if (!name)
		snprintf(place, sizeof(place), "%.255s+0x%" PRIx64,
			 slash ? slash + 1 : binary->path, address);
	known->frame = callstacks_frame(
		&resolver->store, callstacks_image(&resolver->store, &like, text_of(binary->path)),
		address, text_of(name ? name : place));
	known->is_root = name ? matches_any(name, roots) :
				code && binary->elf.entry &&
					 address - (binary->elf.entry & ~UINT64_C(1)) <
						 ENTRY_POINT_SIZE;
}

static const struct known_frame *user_frame(struct resolver *resolver,
					    const struct rs_mapping *mapping, uint64_t address)
{
	const uint64_t offset = address - mapping->start + mapping->offset;
	struct known_frame *known = map_get(&resolver->user_frames,
					    ((uint64_t)mapping->binary + 1) << 40 ^ offset,
					    sizeof(*known));

	if (unlikely(!known->frame))
		describe_user_frame(resolver, known, mapping, offset);
	return known;
}

static void add_frame(struct builder *builder, struct frame *frame)
{
	if (builder->first)
		builder->frames[--builder->first] = frame;
}

static void add_annotation(struct builder *builder, const char *name)
{
	add_frame(builder, callstacks_plain_frame(&builder->resolver->store, NO_IMAGE, name));
}

/* Takes off what is no part of the address: Thumb's bit, or arm64's signature. */
static const struct rs_mapping *locate(struct builder *builder, const struct space *space,
				       enum rs_abi abi, uint64_t *pc, bool is_exact)
{
	static const uint8_t address_bits[] = { 48, 47, 42, 39 };
	const struct rs_mapping *mapping;
	uint64_t address = (abi == RS_ABI_ARM ? *pc & ~UINT64_C(1) : *pc) - !is_exact;

	mapping = space_find(space, address);
	for (size_t i = 0; !mapping && abi == RS_ABI_ARM64 && i < ARRAY_SIZE(address_bits); i++) {
		address &= (UINT64_C(1) << address_bits[i]) - 1;
		mapping = space_find(space, address);
	}
	*pc = address;
	if (mapping && (mapping->binary >= builder->resolver->binaries->count))
		return NULL;
	return mapping;
}

/* Returns the mapping, or NULL if there is no code at *@pc. Leaves there the instruction's address. */
static const struct rs_mapping *add_user_frame(struct builder *builder, const struct space *space,
					       enum rs_abi abi, uint64_t *pc, bool is_exact)
{
	const struct rs_mapping *mapping = locate(builder, space, abi, pc, is_exact);
	const struct known_frame *known;

	if (!mapping || (mapping->end <= UINT32_MAX &&
			 is_foreign(builder->resolver->binaries->all[mapping->binary], mapping)))
		return NULL;
	known = user_frame(builder->resolver, mapping, *pc);
	add_frame(builder, known->frame);
	builder->has_root |= known->is_root;
	return mapping;
}

/* Each of the next two returns whether it came to the outermost frame. */

static bool add_listed_frames(struct builder *builder, const struct raw_stack *raw,
			      const struct space *space)
{
	const rs_u64 *frames = raw->words + raw->fields.kernel_count;

	for (size_t i = 0; i < raw->fields.user_count; i++) {
		uint64_t pc = frames[i];

		if (add_user_frame(builder, space, raw->fields.abi, &pc, !i))
			continue;
		/* Code that was made at run time has no file, but may have frame pointers. */
		if (i)
			return !frames[i];
		add_annotation(builder, FRAME_UNKNOWN);
	}
	return !(raw->fields.flags & RS_USER_STACK_IS_CUT);
}

static enum unwound step_from_entry(struct machine *machine)
{
	const struct rs_convention *abi = machine->abi;

	machine->pc_is_exact = false;
	if (!(abi->caller & RS_ON_STACK)) {
		machine->pc = machine->r[abi->caller];
		return UNWOUND;
	}
	machine->r[abi->sp] += abi->word;
	return machine_read(machine, machine->r[abi->sp] - abi->word, &machine->pc) ? UNWOUND :
										      UNWIND_FAILED;
}

/* arm64 code keeps frame records, but they do not say where the stack pointer was. */
static enum unwound step_by_frame_record(struct machine *machine)
{
	uint64_t *fp = &machine->r[machine->abi->fp];

	if (!*fp)
		return UNWOUND_ALL;
	machine->pc_is_exact = false;
	machine->r[machine->abi->sp] = *fp + 16;
	return machine_read(machine, *fp + 8, &machine->pc) && machine_read(machine, *fp, fp) ?
		       UNWOUND :
		       UNWIND_FAILED;
}

struct code {
	struct binaries *binaries;
	const struct space *space;
};

static bool read_code(void *context, uint32_t address, uint16_t *halfword)
{
	const struct code *code = context;
	const struct rs_mapping *mapping = space_find(code->space, address);

	return mapping && mapping->binary < code->binaries->count &&
	       binaries_read_code(code->binaries, mapping, address, halfword);
}

static enum unwound step_by_tables(struct code *code, const struct rs_mapping *mapping, uint64_t pc,
				   struct machine *machine)
{
	const struct binary *binary = binaries_load(code->binaries, mapping);
	const uint64_t offset = pc - mapping->start + mapping->offset;
	const struct elf_segment *segment = elf_code_at_offset(&binary->elf, offset);
	const uint64_t address = segment ? offset - segment->offset + segment->address : 0;
	const bool is_innermost = machine->pc_is_exact;
	enum unwound result = segment ? cfi_step(binary->cfi, address, machine) : UNWIND_NO_RULE;

	if (result != UNWIND_NO_RULE || !elf_is_arm(&binary->elf))
		return result;
	/* ARM's own tables hold only between a function's prologue and its epilogue. */
	if (is_innermost)
		result = arm_code_step(machine, read_code, code);
	if (result == UNWIND_NO_RULE)
		result = exidx_step(&binary->exidx, address, machine);
	if (result == UNWIND_NO_RULE && !is_innermost)
		result = arm_code_step(machine, read_code, code);
	return result;
}

static bool add_unwound_frames(struct builder *builder, const struct raw_stack *raw,
			       const struct space *space)
{
	const rs_u64 *registers = raw->words + raw->fields.kernel_count;
	struct machine machine = {
		.abi = rs_convention(raw->fields.abi),
		.pc = registers[0],
		.pc_is_exact = true,
		.stack = raw->copy,
		.stack_size = raw->fields.copied,
	};
	bool follows_records = false;

	memcpy(machine.r, registers + 1, (raw->fields.user_count - 1) * sizeof(uint64_t));
	machine.stack_address = machine.r[machine.abi->sp];

	for (size_t depth = 0; depth < RS_MAX_USER_FRAMES; depth++) {
		const uint64_t sp = machine.r[machine.abi->sp];
		const bool was_exact = machine.pc_is_exact;
		uint64_t pc = machine.pc;
		const struct rs_mapping *mapping = add_user_frame(builder, space, raw->fields.abi,
								  &pc, was_exact);
		enum unwound result = UNWIND_NO_RULE;

		if (!mapping && depth)
			return !machine.pc;
		if (!mapping)
			add_annotation(builder, FRAME_UNKNOWN);
		else if (!depth && raw->fields.kind == RS_STACK_PROBE && !raw->fields.kernel_count)
			result = step_from_entry(&machine);
		else if (!follows_records)
			result =
				step_by_tables(&(struct code){ builder->resolver->binaries, space },
					       mapping, pc, &machine);

		if (result == UNWIND_NO_RULE && raw->fields.abi == RS_ABI_ARM64) {
			follows_records = true;
			result = step_by_frame_record(&machine);
		}
		if (result != UNWOUND)
			return result == UNWOUND_ALL;
		/* Only an innermost frame can be without any stack of its own. */
		if (machine.r[machine.abi->sp] < sp + !was_exact)
			return false;
	}
	return false;
}

static void add_kernel_frames(struct builder *builder, const struct raw_stack *raw)
{
	bool is_leading = raw->fields.kind != RS_STACK_CPU && raw->fields.kind != RS_STACK_PROBE;

	for (size_t i = 0; i < raw->fields.kernel_count; i++) {
		const struct known_frame *known = kernel_frame(builder->resolver, raw->words[i]);

		is_leading &= known->is_tracing;
		if (!is_leading)
			add_frame(builder, known->frame);
		if (raw->fields.irq_context && known->is_root)
			return;
	}
	if (raw->fields.flags & RS_STACK_IS_CUT)
		add_annotation(builder, FRAME_CUT);
}

static struct callstack *finish(struct builder *builder)
{
	if (builder->first == MAX_FRAMES)
		add_annotation(builder, FRAME_UNKNOWN);
	return callstacks_stack(&builder->resolver->store, builder->frames + builder->first,
				MAX_FRAMES - builder->first);
}

static void begin(struct builder *builder, struct resolver *resolver)
{
	builder->resolver = resolver;
	builder->first = MAX_FRAMES;
	builder->has_root = false;
}

static NOINLINE struct callstack *build_stack(struct resolver *resolver,
					      const struct raw_stack *raw,
					      const struct space *space)
{
	struct builder builder;

	begin(&builder, resolver);
	add_kernel_frames(&builder, raw);
	if (raw->fields.irq_context) {
		add_annotation(&builder, FRAME_INTERRUPT);
	} else if (raw->fields.user_count) {
		const bool is_whole = raw->fields.flags & RS_STACK_HAS_REGISTERS ?
					      add_unwound_frames(&builder, raw, space) :
					      add_listed_frames(&builder, raw, space);

		if (!is_whole && !builder.has_root)
			add_annotation(&builder, FRAME_CUT);
	}
	return finish(&builder);
}

static COLD struct map_entry *add_place(struct resolver *resolver, uint64_t key)
{
	if (resolver->known_stacks.count == MAX_KNOWN_STACKS) {
		map_destroy(&resolver->known_stacks);
		map_init(&resolver->known_stacks);
	}
	return map_insert(&resolver->known_stacks, key);
}

static ALWAYS_INLINE struct map_entry *place_of(struct resolver *resolver, const rs_u64 *parts,
						size_t count, uint64_t seed)
{
	struct map_entry *known;

	for (size_t i = 0; i < count; i++)
		seed = ((seed << 29 | seed >> 35) ^ parts[i]) * HASH_MULTIPLIER;
	known = map_find(&resolver->known_stacks, seed | 1);
	return likely(known->key) ? known : add_place(resolver, seed | 1);
}

struct callstack *resolve_stack(struct resolver *resolver, const struct raw_stack *raw)
{
	const struct space *space = spaces_of(&resolver->spaces, raw->tgid);
	struct map_entry *known;
	uint64_t fields;

	if (raw->fields.flags & RS_STACK_HAS_REGISTERS)
		return build_stack(resolver, raw, space);
	memcpy(&fields, &raw->fields, sizeof(fields));
	known = place_of(resolver, raw->words,
			 (size_t)raw->fields.kernel_count + raw->fields.user_count,
			 fields * UINT64_C(0xbf58476d1ce4e5b9) +
				 (space && raw->fields.user_count ? space->version : 0));
	if (!known->pointer)
		known->pointer = build_stack(resolver, raw, space);
	return known->pointer;
}

struct callstack *resolve_caller(struct resolver *resolver, uint32_t tgid, uint64_t address)
{
	const struct space *space = spaces_of(&resolver->spaces, tgid);
	struct map_entry *known = place_of(resolver, &(rs_u64){ address }, 1,
					   space ? space->version : !tgid);
	struct builder builder;

	if (known->pointer)
		return known->pointer;
	begin(&builder, resolver);
	if (tgid)
		add_user_frame(&builder, space, RS_ABI_ARM64, &address, false);
	else
		add_frame(&builder, kernel_frame(resolver, address)->frame);
	known->pointer = finish(&builder);
	return known->pointer;
}
