// SPDX-License-Identifier: MIT
#include "symbols/elf_file.h"

#include <elf.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_TABLE_SIZE (UINT64_C(256) << 20)
#define MAX_NOTES_SIZE 4096
#define OUR_BYTE_ORDER (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? ELFDATA2LSB : ELFDATA2MSB)
#define VERSION_IS_HIDDEN 0x8000

/* The two classes have the same fields, in other places. */
#define SIZE_OF(elf, type) ((elf)->is_narrow ? sizeof(Elf32_##type) : sizeof(Elf64_##type))
#define FIELD(elf, type, table, index, field)                              \
	((elf)->is_narrow ? ((const Elf32_##type *)(table))[index].field : \
			    ((const Elf64_##type *)(table))[index].field)

void *elf_file_read(const struct elf_file *elf, int fd, uint64_t offset, uint64_t size)
{
	void *data;

	if (offset > elf->size || size > MIN(elf->size - offset, MAX_TABLE_SIZE))
		return NULL;
	data = xcalloc((size_t)size + 1, 1);
	if (pread(fd, data, (size_t)size, (off_t)offset) == (ssize_t)size)
		return data;
	free(data);
	return NULL;
}

static void read_build_id(struct elf_file *elf, int fd, const struct elf_segment *segment)
{
	const size_t size = (size_t)MIN(segment->size, MAX_NOTES_SIZE);
	char *notes = elf_file_read(elf, fd, segment->offset, size);

	for (uint64_t at = 0; notes && at + sizeof(Elf32_Nhdr) <= size;) {
		const Elf32_Nhdr *note = (const Elf32_Nhdr *)(notes + at);
		const uint64_t value = at + sizeof(*note) +
				       ((note->n_namesz + UINT64_C(3)) & ~UINT64_C(3));

		at = value + ((note->n_descsz + UINT64_C(3)) & ~UINT64_C(3));
		if (at <= size && note->n_type == NT_GNU_BUILD_ID &&
		    note->n_namesz == sizeof(ELF_NOTE_GNU) &&
		    !memcmp(note + 1, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU)))
			elf->build_id = build_id_of((struct text){ notes + value, note->n_descsz });
	}
	free(notes);
}

bool elf_file_init(struct elf_file *elf, int fd)
{
	Elf64_Ehdr header;
	struct stat status;
	size_t count;
	void *table;

	*elf = (struct elf_file){ 0 };
	if (fstat(fd, &status) || pread(fd, &header, sizeof(header), 0) != sizeof(header) ||
	    memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
	    header.e_ident[EI_DATA] != OUR_BYTE_ORDER)
		return false;
	elf->size = (uint64_t)status.st_size;
	elf->is_narrow = header.e_ident[EI_CLASS] == ELFCLASS32;
	elf->machine = header.e_machine;
	elf->entry = FIELD(elf, Ehdr, &header, 0, e_entry);
	elf->sections_at = FIELD(elf, Ehdr, &header, 0, e_shoff);
	elf->section_count = FIELD(elf, Ehdr, &header, 0, e_shnum);

	count = FIELD(elf, Ehdr, &header, 0, e_phnum);
	table = elf_file_read(elf, fd, FIELD(elf, Ehdr, &header, 0, e_phoff),
			      count * SIZE_OF(elf, Phdr));
	if (!table)
		return false;
	elf->segments = xcalloc(count, sizeof(*elf->segments));
	elf->segment_count = count;
	for (size_t i = 0; i < count; i++) {
		elf->segments[i] = (struct elf_segment){
			.type = FIELD(elf, Phdr, table, i, p_type),
			.is_code = FIELD(elf, Phdr, table, i, p_flags) & PF_X,
			.offset = FIELD(elf, Phdr, table, i, p_offset),
			.address = FIELD(elf, Phdr, table, i, p_vaddr),
			.size = FIELD(elf, Phdr, table, i, p_filesz),
		};
		if (elf->segments[i].type == PT_NOTE && !elf->build_id.size)
			read_build_id(elf, fd, &elf->segments[i]);
	}
	free(table);
	return true;
}

void elf_file_destroy(struct elf_file *elf)
{
	free(elf->segments);
	*elf = (struct elf_file){ 0 };
}

bool elf_is_arm(const struct elf_file *elf)
{
	return elf->machine == EM_ARM;
}

const struct elf_segment *elf_code_at_offset(const struct elf_file *elf, uint64_t offset)
{
	for (size_t i = 0; i < elf->segment_count; i++) {
		const struct elf_segment *segment = &elf->segments[i];

		if (segment->type == PT_LOAD && segment->is_code &&
		    offset - segment->offset < segment->size)
			return segment;
	}
	return NULL;
}

const struct elf_segment *elf_segment_at(const struct elf_file *elf, uint64_t address)
{
	for (size_t i = 0; i < elf->segment_count; i++)
		if (elf->segments[i].type == PT_LOAD &&
		    address - elf->segments[i].address < elf->segments[i].size)
			return &elf->segments[i];
	return NULL;
}

struct section {
	void *data;
	size_t size;
};

/* Returns the section's number, or 0. */
static size_t find_section(const struct elf_file *elf, const void *sections, uint32_t type)
{
	for (size_t i = 1; i < elf->section_count; i++)
		if (FIELD(elf, Shdr, sections, i, sh_type) == type)
			return i;
	return 0;
}

static struct section read_section(const struct elf_file *elf, int fd, const void *sections,
				   size_t number)
{
	struct section section = { 0 };
	uint64_t size;

	if (!number || number >= elf->section_count)
		return section;
	size = FIELD(elf, Shdr, sections, number, sh_size);
	section.data = elf_file_read(elf, fd, FIELD(elf, Shdr, sections, number, sh_offset), size);
	section.size = section.data ? (size_t)size : 0;
	return section;
}

static void add_function(struct elf_functions *functions, const struct elf_file *elf,
			 const void *symbols, size_t index, bool is_hidden)
{
	const uint8_t info = FIELD(elf, Sym, symbols, index, st_info);
	const uint64_t value = FIELD(elf, Sym, symbols, index, st_value);
	const bool is_thumb = elf_is_arm(elf) && value & 1;
	char *name = functions->names + FIELD(elf, Sym, symbols, index, st_name);
	char *version = strchr(name, '@');

	if ((ELF32_ST_TYPE(info) != STT_FUNC && ELF32_ST_TYPE(info) != STT_GNU_IFUNC) ||
	    FIELD(elf, Sym, symbols, index, st_shndx) == SHN_UNDEF || !*name)
		return;
	if (version) {
		is_hidden = version[1] != '@';
		*version = '\0';
	}
	functions->all[functions->count++] = (struct elf_function){
		.address = value - is_thumb,
		.size = (uint32_t)FIELD(elf, Sym, symbols, index, st_size),
		.name = (uint32_t)(name - functions->names),
		.obscurity = (uint16_t)(is_hidden << 12 | (ELF32_ST_BIND(info) == STB_LOCAL) << 11 |
					MIN(strspn(name, "_"), 7) << 8 | strnlen(name, 255)),
		.is_thumb = is_thumb,
		.is_indirect = ELF32_ST_TYPE(info) == STT_GNU_IFUNC,
	};
}

/* The best name of an address comes last, where a search ends. */
static int compare_functions(const void *left, const void *right)
{
	const struct elf_function *a = left, *b = right;

	if (a->address != b->address)
		return a->address < b->address ? -1 : 1;
	return b->obscurity - a->obscurity;
}

void elf_functions_init(struct elf_functions *functions, const struct elf_file *elf, int fd)
{
	void *sections = elf_file_read(elf, fd, elf->sections_at,
				       elf->section_count * SIZE_OF(elf, Shdr));
	struct section symbols, names, versions = { 0 };
	size_t table, count;

	*functions = (struct elf_functions){ 0 };
	if (!sections)
		return;
	table = find_section(elf, sections, SHT_SYMTAB);
	if (!table) {
		table = find_section(elf, sections, SHT_DYNSYM);
		versions = read_section(elf, fd, sections,
					find_section(elf, sections, SHT_GNU_versym));
	}
	symbols = read_section(elf, fd, sections, table);
	names = read_section(elf, fd, sections,
			     table ? FIELD(elf, Shdr, sections, table, sh_link) : 0);

	count = symbols.size / SIZE_OF(elf, Sym);
	functions->names = names.data;
	functions->all = xcalloc(count, sizeof(*functions->all));
	for (size_t i = 0; i < count; i++)
		if (FIELD(elf, Sym, symbols.data, i, st_name) < names.size)
			add_function(functions, elf, symbols.data, i,
				     i < versions.size / sizeof(uint16_t) &&
					     ((uint16_t *)versions.data)[i] & VERSION_IS_HIDDEN);
	qsort(functions->all, functions->count, sizeof(*functions->all), compare_functions);
	free(versions.data);
	free(symbols.data);
	free(sections);
}

void elf_functions_destroy(struct elf_functions *functions)
{
	free(functions->all);
	free(functions->names);
	*functions = (struct elf_functions){ 0 };
}

const char *elf_function_at(const struct elf_functions *functions, uint64_t address)
{
	size_t low = 0, high = functions->count;
	const struct elf_function *found;

	while (low < high) {
		const size_t middle = (low + high) / 2;

		if (functions->all[middle].address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low)
		return NULL;
	/* In a stripped file, what follows a function's end is another that has no symbol. */
	found = &functions->all[low - 1];
	return address - found->address < MAX(found->size, 1) ? functions->names + found->name :
								NULL;
}

const struct elf_function *elf_function_named(const struct elf_functions *functions,
					      const char *name)
{
	const struct elf_function *best = NULL;

	for (size_t i = 0; i < functions->count; i++) {
		const struct elf_function *each = &functions->all[i];

		if (!strcmp(functions->names + each->name, name) &&
		    (!best || each->obscurity < best->obscurity))
			best = each;
	}
	return best;
}
