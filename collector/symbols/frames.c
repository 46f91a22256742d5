// SPDX-License-Identifier: MIT
/* Names frames on the board, and lists the functions at which a stack starts or ends. */
#include "symbols/frames.h"

#include <inttypes.h>
#include <stdio.h>

/* A program's _start only sets up a call that never returns, so it is no longer than this. */
#define ENTRY_POINT_SIZE 64

struct named_frame name_kernel_frame(struct callstacks *store, const char *name)
{
	static const char *const tracing[] = {
		"*\\[ringside\\]",	"*traceiter_*",	   "trace_*",
		"*stack_trace*",	"arch_stack_walk", "walk_stackframe",
		"*perf_event_overflow", "perf_swevent_*",  "perf_tp_event",
		"perf_trace_*",		"perf_syscall_e*", NULL
	};
	static const char *const irq_entries[] = { "handle_softirqs",  "__do_softirq",
						   "*sysvec_*",	       "*common_interrupt",
						   "gic_handle_irq",   "generic_handle_arch_irq",
						   "handle_riscv_irq", NULL };

	return (struct named_frame){
		.frame = callstacks_plain_frame(store, KERNEL_IMAGE, name),
		.is_tracing = matches_any(name, tracing),
		.is_root = matches_any(name, irq_entries),
	};
}

/* Finds _start in a file that has no symbol for it. */
static bool is_in_entry_point(const struct elf_file *elf, uint64_t address)
{
	const uint64_t start = elf->entry & ~UINT64_C(1); /* without the Thumb bit */

	return elf->entry && address - start < ENTRY_POINT_SIZE;
}

struct named_frame name_user_frame(struct callstacks *store, const struct binary *binary,
				   const struct mapping *mapping, uint64_t offset)
{
	static const char *const roots[] = { "main", "__libc_start_main", "start_thread", NULL };
	const struct elf_segment *segment = elf_code_at_offset(&binary->elf, offset);
	const struct mapped_file *file = mapping->file;
	struct image image = { .build_id = binary->elf.build_id, .offset = mapping->offset };
	struct named_frame named = { 0 };
	char fallback[MAX_FRAME_NAME];
	uint64_t address = offset;
	const char *name = NULL;

	if (file->id.build_id_size)
		image.build_id = build_id_of(file_build_id(&file->id));
	if (segment) {
		image.has_bias = true;
		image.bias = segment->address - segment->offset;
		address += image.bias;
		name = elf_function_at(&binary->functions, address);
	}
	if (name) {
		named.is_root = matches_any(name, roots);
	} else {
		named.is_root = segment && is_in_entry_point(&binary->elf, address);
		snprintf(fallback, sizeof(fallback), "%.255s+0x%" PRIx64, base_name(file->path),
			 address);
		name = fallback;
	}
	named.frame = callstacks_frame(store, callstacks_image(store, &image, text_of(file->path)),
				       address, text_of(name));
	return named;
}
