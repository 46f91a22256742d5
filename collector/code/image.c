// SPDX-License-Identifier: MIT
/* Reads a file's code a little at a time, and gathers what its tables say about it. */
#include "code/image.h"

#include <elf.h>
#include <string.h>
#include <unistd.h>

#include "symbols/loader.h"

#define STUB_ALIGNMENT 8
#define MAX_STUB_INSTRUCTIONS 6

static instruction_decoder *decoder_for(const struct elf_file *elf)
{
	switch (elf->machine) {
	case EM_X86_64:
		return decode_x86_64;
	case EM_386:
		return decode_i386;
	case EM_AARCH64:
		return decode_arm64;
	case EM_ARM:
		return decode_arm;
	case EM_RISCV:
		return elf->is_32_bit ? decode_riscv32 : decode_riscv64;
	default:
		return NULL;
	}
}

bool image_init(struct code_image *image, const char *path, int fd)
{
	static const char *const plts[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };
	const struct elf_file *elf = &image->elf;
	struct elf_segment section;

	*image = (struct code_image){ .path = path, .fd = fd };
	if (!elf_file_init(&image->elf, fd))
		return false;
	elf_functions_init(&image->functions, elf, fd);
	extents_init(&image->extents, elf, fd);
	for (size_t i = 0; i < ARRAY_SIZE(plts); i++)
		elf_section_named(elf, fd, plts[i], &image->plts[i]);
	image->decoder = decoder_for(elf);
	image->has_go = elf_section_named(elf, fd, ".go.buildinfo", &section) ||
			elf_section_named(elf, fd, ".gopclntab", &section);
	image->is_at_fixed_address = !elf_segment_at(elf, 0);
	return true;
}

void image_destroy(struct code_image *image)
{
	extents_destroy(&image->extents);
	elf_functions_destroy(&image->functions);
	elf_file_destroy(&image->elf);
}

/* Returns DECODER_WINDOW bytes at @address in @segment, or NULL. Zeros follow the file's end. */
static const uint8_t *bytes_at(struct code_image *image, const struct elf_segment *segment,
			       uint64_t address)
{
	if (address - image->window_start >= image->window_size) {
		const uint64_t into = address - segment->address;
		ssize_t size;

		memset(image->window, 0, sizeof(image->window));
		image->window_size = 0;
		size = pread(image->fd, image->window, sizeof(image->window),
			     (off_t)(segment->offset + into));
		if (size <= 0)
			return NULL;
		image->window_start = address;
		image->window_size = MIN((size_t)size, sizeof(image->window) - DECODER_WINDOW);
		image->window_size = (size_t)MIN(image->window_size, segment->size - into);
	}
	return image->window + (address - image->window_start);
}

static unsigned int alignment_of(const struct elf_file *elf)
{
	if (elf->machine == EM_AARCH64 || elf->machine == EM_ARM)
		return 4;
	return elf->machine == EM_RISCV ? 2 : 1;
}

bool image_decode(struct code_image *image, uint64_t address, struct instruction *insn)
{
	const struct elf_segment *segment = elf_segment_at(&image->elf, address);
	const uint8_t *bytes;

	if (!address || !segment || !segment->is_code || address % alignment_of(&image->elf))
		return false;
	*insn = (struct instruction){
		.address = address,
		.operand = { .base = RS_NO_REGISTER, .index = RS_NO_REGISTER },
		.holder = RS_NO_REGISTER,
		.base = RS_NO_REGISTER,
	};
	bytes = bytes_at(image, segment, address);
	if (!bytes || !image->decoder || !image->decoder(insn, bytes))
		return false;
	if (insn->is_absolute && !image->is_at_fixed_address)
		insn->reference = 0;
	/* This is how i386 code learns its own address. Nothing returns there. */
	if (insn->flow == FLOW_CALL && insn->target == address + insn->size &&
	    image->elf.machine == EM_386)
		insn->flow = FLOW_NEXT;
	return insn->size <= segment->size - (address - segment->address);
}

struct extent image_extent(const struct code_image *image, uint64_t address)
{
	const struct elf_function *function = elf_function_holding(&image->functions, address);
	const struct extent *described = extents_find(&image->extents, address);
	struct extent extent = { 0 };

	if (image_is_in_plt(image, address))
		return extent;
	if (described)
		extent = *described;
	else if (function)
		extent = (struct extent){ .start = function->address, .size = function->size };
	/* A symbol tells better than the unwind rules do. */
	if (function && function->address == extent.start)
		extent.is_fragment = strstr(image->functions.names + function->name, ".cold");
	return extent;
}

bool image_is_go(const struct code_image *image, uint64_t address)
{
	/* Only the C functions that were linked in have an FDE. */
	return image->has_go && !extents_find(&image->extents, address);
}

bool image_is_in_plt(const struct code_image *image, uint64_t address)
{
	for (size_t i = 0; i < ARRAY_SIZE(image->plts); i++)
		if (address - image->plts[i].address < image->plts[i].size)
			return true;
	return false;
}

uint64_t image_slot_of(struct code_image *image, uint64_t stub)
{
	struct instruction insn;

	for (int i = 0; i < MAX_STUB_INSTRUCTIONS && image_decode(image, stub, &insn); i++) {
		if (insn.reference && insn.holder == RS_NO_REGISTER)
			return insn.reference;
		if (insn.flow != FLOW_NEXT)
			break;
		stub += insn.size;
	}
	return 0;
}

uint64_t image_stub_for(struct code_image *image, const char *name)
{
	const uint64_t slot = elf_slot_for(&image->elf, image->fd, name);

	for (size_t i = 0; i < ARRAY_SIZE(image->plts) && slot; i++) {
		const struct elf_segment *plt = &image->plts[i];

		/* Stubs differ in size, so it takes a call to show where one begins. */
		for (uint64_t at = 0; at < MIN(plt->size, image->elf.size); at += STUB_ALIGNMENT) {
			struct instruction call = { 0 };

			if (image_slot_of(image, plt->address + at) == slot &&
			    image_next_call(image, plt->address + at, &call))
				return plt->address + at;
		}
	}
	return 0;
}

uint64_t image_function_in(const struct code_image *image, uint64_t slot)
{
	struct elf_function function;

	if (!elf_function_in_slot(&image->elf, image->fd, slot, &function))
		return 0;
	if (function.is_indirect)
		return loader_read_own_slot(image->path, slot);
	return function.address;
}

bool image_next_call(struct code_image *image, uint64_t function, struct instruction *call)
{
	const uint64_t previous = call->address;

	for (size_t i = 0; i < image->elf.segment_count; i++) {
		const struct elf_segment *segment = &image->elf.segments[i];
		const uint64_t end = segment->address + MIN(segment->size, image->elf.size);

		if (segment->type != PT_LOAD || !segment->is_code)
			continue;
		for (uint64_t at = MAX(segment->address, previous + 1); at < end; at++)
			if (image_decode(image, at, call) && call->flow == FLOW_CALL &&
			    call->target == function)
				return true;
	}
	return false;
}
