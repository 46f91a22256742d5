// SPDX-License-Identifier: MIT
/* Chooses the parts of a file that elf_file.c, cfi.c and exidx.c read. */
#include "symbols/elf_copy.h"

#include <elf.h>
#include <stdlib.h>
#include <unistd.h>

/* A traced process chooses the file, and its sections may overlap or be huge. */
#define MAX_COPY_SIZE (UINT64_C(256) << 20)

struct copy {
	const struct elf_file *elf;
	int fd;
	int output;
	uint64_t room; /* how much more may be copied */
	bool has_failed;
};

bool elf_copy_bytes(const struct elf_file *elf, int fd, uint64_t offset, uint64_t size, int output)
{
	char buffer[16 << 10];

	while (size && offset < elf->size) {
		const ssize_t part = pread(fd, buffer, (size_t)MIN(size, sizeof(buffer)),
					   (off_t)offset);

		if (part <= 0 || pwrite(output, buffer, (size_t)part, (off_t)offset) != part)
			return false;
		offset += (uint64_t)part;
		size -= (uint64_t)part;
	}
	return true;
}

static void copy_part(struct copy *copy, uint64_t offset, uint64_t size)
{
	if (size > copy->room)
		return;
	copy->room -= size;
	if (!elf_copy_bytes(copy->elf, copy->fd, offset, size, copy->output))
		copy->has_failed = true;
}

/* Returns the members that matter here of a section header, whichever the file's class. */
static Elf64_Shdr section_at(const struct elf_file *elf, const void *table, size_t index)
{
	const Elf32_Shdr *narrow = (const Elf32_Shdr *)table + index;

	if (!elf->is_32_bit)
		return ((const Elf64_Shdr *)table)[index];
	return (Elf64_Shdr){ .sh_name = narrow->sh_name,
			     .sh_type = narrow->sh_type,
			     .sh_offset = narrow->sh_offset,
			     .sh_size = narrow->sh_size };
}

static bool is_for_symbols(uint32_t type)
{
	return type == SHT_SYMTAB || type == SHT_DYNSYM || type == SHT_STRTAB ||
	       type == SHT_GNU_versym;
}

/* Returns false if the file has no section headers. Section @names_index has their names. */
static bool copy_sections(struct copy *copy, size_t names_index, bool unwinds)
{
	static const char *const unwind_tables[] = { ".eh_frame*", ".debug_frame", ".ARM.ex*",
						     NULL };
	const struct elf_file *elf = copy->elf;
	const size_t table_size = elf->section_count *
				  (elf->is_32_bit ? sizeof(Elf32_Shdr) : sizeof(Elf64_Shdr));
	void *table = elf_file_read(elf, copy->fd, elf->sections_offset, table_size);
	Elf64_Shdr names_section = { 0 };
	char *names = NULL;

	if (!table || !elf->section_count) {
		free(table);
		return false;
	}
	copy_part(copy, elf->sections_offset, table_size);
	if (unwinds && names_index < elf->section_count) {
		names_section = section_at(elf, table, names_index);
		names = elf_file_read(elf, copy->fd, names_section.sh_offset,
				      names_section.sh_size);
	}
	for (size_t i = 0; i < elf->section_count; i++) {
		const Elf64_Shdr section = section_at(elf, table, i);
		const bool has_name = names && section.sh_name < names_section.sh_size;

		if (is_for_symbols(section.sh_type) ||
		    (has_name && matches_any(names + section.sh_name, unwind_tables)))
			copy_part(copy, section.sh_offset, section.sh_size);
	}
	free(names);
	free(table);
	return true;
}

/* Without sections, nothing says where the unwind tables end, so this copies all their segment. */
static void copy_unwind_segments(struct copy *copy)
{
	const struct elf_file *elf = copy->elf;

	for (size_t i = 0; i < elf->segment_count; i++) {
		const struct elf_segment *index = &elf->segments[i], *whole;

		if (index->type != PT_GNU_EH_FRAME && index->type != PT_ARM_EXIDX)
			continue;
		whole = elf_segment_at(elf, index->address);
		if (whole)
			copy_part(copy, whole->offset, whole->size);
	}
}

bool elf_copy_tables(const struct elf_file *elf, int fd, bool unwinds, int output)
{
	struct copy copy = { elf, fd, output, .room = MAX_COPY_SIZE };
	union {
		Elf32_Ehdr narrow;
		Elf64_Ehdr wide;
	} header;
	size_t names_index;

	if (ftruncate(output, (off_t)elf->size) ||
	    pread(fd, &header, sizeof(header), 0) != sizeof(header))
		return false;
	copy_part(&copy, 0, sizeof(header));
	if (elf->is_32_bit) {
		copy_part(&copy, header.narrow.e_phoff, elf->segment_count * sizeof(Elf32_Phdr));
		names_index = header.narrow.e_shstrndx;
	} else {
		copy_part(&copy, header.wide.e_phoff, elf->segment_count * sizeof(Elf64_Phdr));
		names_index = header.wide.e_shstrndx;
	}
	for (size_t i = 0; i < elf->segment_count; i++)
		if (elf->segments[i].type == PT_NOTE)
			copy_part(&copy, elf->segments[i].offset, elf->segments[i].size);
	if (!copy_sections(&copy, names_index, unwinds) && unwinds)
		copy_unwind_segments(&copy);
	return !copy.has_failed;
}
