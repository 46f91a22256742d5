/* SPDX-License-Identifier: MIT */
/* Reads as much of an ELF file as a board needs, without libelf: segments, build id, functions. */
#ifndef SYMBOLS_ELF_FILE_H
#define SYMBOLS_ELF_FILE_H

#include "model/build_id.h"

/* A program header. */
struct elf_segment {
	uint32_t type; /* PT_* */
	bool is_code;
	uint64_t offset;
	uint64_t address;
	uint64_t size; /* in the file */
};

/* A file's headers. It holds no descriptor, so the functions that read more take one. */
struct elf_file {
	uint64_t size;
	bool is_32_bit;
	uint16_t machine; /* EM_* */
	uint64_t entry;
	uint64_t sections_offset;
	uint16_t section_count;
	uint16_t section_names; /* the number of the section that has them */
	struct elf_segment *segments;
	size_t segment_count;
	struct build_id build_id;
};

/* Returns false unless @fd is an ELF file in our own byte order. Destroy @elf either way. */
bool elf_file_init(struct elf_file *elf, int fd);
void elf_file_destroy(struct elf_file *elf);

/* Returns whether the file is for 32-bit ARM. */
bool elf_is_arm(const struct elf_file *elf);

/* Returns @size bytes of the file and then a NUL, for the caller to free; or NULL. */
void *elf_file_read(const struct elf_file *elf, int fd, uint64_t offset, uint64_t size);

/* Returns the executable PT_LOAD segment that holds the file offset @offset, or NULL. */
const struct elf_segment *elf_code_at_offset(const struct elf_file *elf, uint64_t offset);

/* Returns the PT_LOAD segment that holds @address, or NULL. */
const struct elf_segment *elf_segment_at(const struct elf_file *elf, uint64_t address);

/* Sets @found to the place of the section called @name. Returns false if there is none. */
bool elf_section_named(const struct elf_file *elf, int fd, const char *name,
		       struct elf_segment *found);

/* A function's symbol. */
struct elf_function {
	uint64_t address; /* without the Thumb bit */
	uint32_t size;
	uint32_t name; /* an offset in elf_functions.names */
	uint16_t rank; /* among aliases, the lowest has the name that people know best */
	bool is_thumb : 1;
	bool is_hidden : 1; /* it is not the default version of its name */
	bool is_indirect : 1; /* STT_GNU_IFUNC: the address is that of its resolver */
};

struct elf_functions {
	struct elf_function *all; /* sorted by address */
	size_t count;
	char *names; /* the string table */
};

/* Reads .symtab, or else .dynsym. If the file has neither, @functions is left empty. */
void elf_functions_init(struct elf_functions *functions, const struct elf_file *elf, int fd);
void elf_functions_destroy(struct elf_functions *functions);

/* Returns the function that holds @address, or NULL. One that has no size holds its first byte. */
const struct elf_function *elf_function_holding(const struct elf_functions *functions,
						uint64_t address);

/* Returns the name of the function that holds @address, or NULL. It belongs to @functions. */
const char *elf_function_at(const struct elf_functions *functions, uint64_t address);

/* Returns the function called @name, in its default version, or NULL. */
const struct elf_function *elf_function_named(const struct elf_functions *functions,
					      const char *name);

/*
 * Sets @found to the function of this file that the PLT's relocations put in the GOT at @slot.
 * It has no name or size. Returns false if the function is another file's.
 */
bool elf_function_in_slot(const struct elf_file *elf, int fd, uint64_t slot,
			  struct elf_function *found);

/* Returns the address of the only variable called @name, or 0. */
uint64_t elf_variable_named(const struct elf_file *elf, int fd, struct text name);

/* Returns the slot of the GOT in which the loader puts the function @name, or 0. */
uint64_t elf_slot_for(const struct elf_file *elf, int fd, const char *name);

#endif
