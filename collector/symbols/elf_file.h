/* SPDX-License-Identifier: MIT */
/* As much of ELF as a board needs without libelf: segments, the build id and functions. */
#ifndef SYMBOLS_ELF_FILE_H
#define SYMBOLS_ELF_FILE_H

#include "model/build_id.h"

struct elf_segment {
	uint32_t type;
	bool is_code;
	uint64_t offset;
	uint64_t address;
	uint64_t size; /* in the file */
};

struct elf_file {
	uint64_t size;
	bool is_narrow;
	uint16_t machine;
	uint64_t entry;
	uint64_t sections_at;
	uint16_t section_count;
	struct elf_segment *segments;
	size_t segment_count;
	struct build_id build_id;
};

/* Returns false unless it is ELF in our own byte order. Destroy it either way. */
bool elf_file_init(struct elf_file *elf, int fd);
void elf_file_destroy(struct elf_file *elf);

bool elf_is_arm(const struct elf_file *elf);

/* Returns new memory with a NUL after it, or NULL. */
void *elf_file_read(const struct elf_file *elf, int fd, uint64_t offset, uint64_t size);

/* Each returns a loaded segment, or NULL. */
const struct elf_segment *elf_code_at_offset(const struct elf_file *elf, uint64_t offset);
const struct elf_segment *elf_segment_at(const struct elf_file *elf, uint64_t address);

struct elf_function {
	uint64_t address;
	uint32_t size;
	uint32_t name; /* its place in the names */
	uint16_t obscurity; /* of several names for one address, the lowest is the best known */
	bool is_thumb;
	bool is_indirect; /* the address is that of a function that chooses the real one */
};

struct elf_functions {
	struct elf_function *all; /* by address */
	size_t count;
	char *names;
};

void elf_functions_init(struct elf_functions *functions, const struct elf_file *elf, int fd);
void elf_functions_destroy(struct elf_functions *functions);

/* Each returns NULL if there is none. */
const char *elf_function_at(const struct elf_functions *functions, uint64_t address);
const struct elf_function *elf_function_named(const struct elf_functions *functions,
					      const char *name);

#endif
