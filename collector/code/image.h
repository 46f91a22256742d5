/* SPDX-License-Identifier: MIT */
/* The code of a program or a library. Every address is one at which the file was linked. */
#ifndef CODE_IMAGE_H
#define CODE_IMAGE_H

#include "code/extents.h"
#include "code/instruction.h"

struct code_image {
	const char *path;
	int fd;
	struct elf_file elf;
	struct elf_functions functions;
	struct extents extents;
	struct elf_segment plts[4]; /* the sections of stubs; the first is .plt itself */
	instruction_decoder *decoder; /* NULL for an architecture that we do not know */
	bool has_go;
	bool is_at_fixed_address;

	/* The bytes that were read last. */
	uint64_t window_start;
	size_t window_size;
	uint8_t window[1024 + DECODER_WINDOW];
};

/* Returns false unless @fd is an ELF file. Destroy @image either way; that leaves @fd open. */
bool image_init(struct code_image *image, const char *path, int fd);
void image_destroy(struct code_image *image);

/* Returns false if the file has no code at @address, or an instruction that we do not know. */
bool image_decode(struct code_image *image, uint64_t address, struct instruction *insn);

/* Returns the function that holds @address. Its size is 0 if the file does not tell. */
struct extent image_extent(const struct code_image *image, uint64_t address);

/* Returns whether @address is in a function that the Go compiler made. */
bool image_is_go(const struct code_image *image, uint64_t address);

bool image_is_in_plt(const struct code_image *image, uint64_t address);

/* Returns the slot of the GOT through which the PLT's @stub jumps, or 0. */
uint64_t image_slot_of(struct code_image *image, uint64_t stub);

/* Returns the stub of the PLT by which this file calls the function @name, or 0. */
uint64_t image_stub_for(struct code_image *image, const char *name);

/* Returns the function of this file that @slot is likely to hold when the file runs, or 0. */
uint64_t image_function_in(const struct code_image *image, uint64_t slot);

/*
 * Moves @call, whose address is 0 at first, to the next bytes that read as a direct call of
 * @function. Returns false if there are none. It may read all the code.
 */
bool image_next_call(struct code_image *image, uint64_t function, struct instruction *call);

#endif
