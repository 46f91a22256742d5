// SPDX-License-Identifier: MIT
/* A traced process chooses its files, so every offset and size in them is checked before use. */
#include "symbols/elf_file.h"

#include <elf.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_TABLE_SIZE (UINT64_C(256) << 20)
#define MAX_NOTES_SIZE 4096
/* In .gnu.version, this marks a symbol that is not the default version of its name. */
#define VERSYM_HIDDEN 0x8000

#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
#define OUR_BYTE_ORDER ELFDATA2LSB
#else
#define OUR_BYTE_ORDER ELFDATA2MSB
#endif

/* These read the Elf32_ or the Elf64_ form of a structure, as the file's class requires. */
#define SIZE_OF(elf, type) ((elf)->is_32_bit ? sizeof(Elf32_##type) : sizeof(Elf64_##type))
#define FIELD(elf, type, table, index, field)                              \
	((elf)->is_32_bit ? ((const Elf32_##type *)(table))[index].field : \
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

/* A note's name and its descriptor are each padded to a multiple of four bytes. */
static uint64_t note_padded(uint64_t size)
{
	return (size + 3) & ~UINT64_C(3);
}

/* Looks for the build id in a PT_NOTE segment. */
static void read_build_id(struct elf_file *elf, int fd, const struct elf_segment *segment)
{
	const size_t size = (size_t)MIN(segment->size, MAX_NOTES_SIZE);
	char *notes = elf_file_read(elf, fd, segment->offset, size);
	uint64_t at = 0;

	while (notes && at + sizeof(Elf32_Nhdr) <= size) {
		const Elf32_Nhdr *note = (const Elf32_Nhdr *)(notes + at);
		const uint64_t desc = at + sizeof(*note) + note_padded(note->n_namesz);

		at = desc + note_padded(note->n_descsz);
		if (at <= size && note->n_type == NT_GNU_BUILD_ID &&
		    note->n_namesz == sizeof(ELF_NOTE_GNU) &&
		    !memcmp(note + 1, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU)))
			elf->build_id = build_id_of((struct text){ notes + desc, note->n_descsz });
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
	elf->is_32_bit = header.e_ident[EI_CLASS] == ELFCLASS32;
	elf->machine = header.e_machine;
	elf->entry = FIELD(elf, Ehdr, &header, 0, e_entry);
	elf->sections_offset = FIELD(elf, Ehdr, &header, 0, e_shoff);
	elf->section_count = FIELD(elf, Ehdr, &header, 0, e_shnum);
	elf->section_names = FIELD(elf, Ehdr, &header, 0, e_shstrndx);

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

/* A copy of a section's contents. It is empty if the section is missing or unreadable. */
struct section {
	void *data;
	size_t size;
};

/* Returns the number of the first section of @type, or 0. @sections is the header table. */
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
	if (section.data)
		section.size = (size_t)size;
	return section;
}

/* Returns the table of section headers, for the caller to free; or NULL. */
static void *read_section_headers(const struct elf_file *elf, int fd)
{
	return elf_file_read(elf, fd, elf->sections_offset,
			     elf->section_count * SIZE_OF(elf, Shdr));
}

bool elf_section_named(const struct elf_file *elf, int fd, const char *name,
		       struct elf_segment *found)
{
	void *sections = read_section_headers(elf, fd);
	struct section names;
	bool is_found = false;

	if (!sections)
		return false;
	names = read_section(elf, fd, sections, elf->section_names);
	for (size_t i = 1; i < elf->section_count && !is_found; i++) {
		const uint32_t at = FIELD(elf, Shdr, sections, i, sh_name);

		is_found = at < names.size && !strcmp((char *)names.data + at, name);
		if (is_found)
			*found = (struct elf_segment){
				.offset = FIELD(elf, Shdr, sections, i, sh_offset),
				.address = FIELD(elf, Shdr, sections, i, sh_addr),
				.size = FIELD(elf, Shdr, sections, i, sh_size),
			};
	}
	free(names.data);
	free(sections);
	return is_found;
}

/*
 * Ranks a symbol among its aliases, so that "malloc" comes before "__libc_malloc". The default
 * version wins, then a global symbol, then fewer leading underscores, and then the shorter name.
 */
static uint16_t rank_symbol(const char *name, bool is_hidden, bool is_local)
{
	size_t rank = MIN(strspn(name, "_"), 7) << 8 | strnlen(name, 255);

	if (is_local)
		rank |= 1 << 11;
	if (is_hidden)
		rank |= 1 << 12;
	return (uint16_t)rank;
}

/* Adds the symbol at @index, if it defines a function. */
static void add_function(struct elf_functions *functions, const struct elf_file *elf,
			 const void *symbols, size_t index, bool is_hidden)
{
	const uint8_t info = FIELD(elf, Sym, symbols, index, st_info);
	uint64_t address = FIELD(elf, Sym, symbols, index, st_value);
	const bool is_thumb = elf_is_arm(elf) && (address & 1);
	char *name = functions->names + FIELD(elf, Sym, symbols, index, st_name);
	char *version;

	if (ELF32_ST_TYPE(info) != STT_FUNC && ELF32_ST_TYPE(info) != STT_GNU_IFUNC)
		return;
	if (FIELD(elf, Sym, symbols, index, st_shndx) == SHN_UNDEF || !*name)
		return;

	/* .symtab has NAME@@VERSION for the default version, and NAME@VERSION for the others. */
	version = strchr(name, '@');
	if (version) {
		is_hidden = version[1] != '@';
		*version = '\0';
	}
	if (is_thumb)
		address--;
	functions->all[functions->count++] = (struct elf_function){
		.address = address,
		.size = (uint32_t)FIELD(elf, Sym, symbols, index, st_size),
		.name = (uint32_t)(name - functions->names),
		.rank = rank_symbol(name, is_hidden, ELF32_ST_BIND(info) == STB_LOCAL),
		.is_thumb = is_thumb,
		.is_hidden = is_hidden,
		.is_indirect = ELF32_ST_TYPE(info) == STT_GNU_IFUNC,
	};
}

/* Returns whether .gnu.version marks the dynamic symbol at @index as hidden. */
static bool is_hidden_version(const struct section *versions, size_t index)
{
	const uint16_t *entries = versions->data;

	return index < versions->size / sizeof(*entries) && (entries[index] & VERSYM_HIDDEN);
}

/* Of the aliases at one address the best sorts last, which is where elf_function_at() looks. */
static int compare_functions(const void *left, const void *right)
{
	const struct elf_function *a = left, *b = right;

	if (a->address != b->address)
		return a->address < b->address ? -1 : 1;
	return b->rank - a->rank;
}

void elf_functions_init(struct elf_functions *functions, const struct elf_file *elf, int fd)
{
	void *sections = read_section_headers(elf, fd);
	struct section symbols, names = { 0 }, versions = { 0 };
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
	if (table)
		names = read_section(elf, fd, sections, FIELD(elf, Shdr, sections, table, sh_link));

	count = symbols.size / SIZE_OF(elf, Sym);
	functions->names = names.data;
	functions->all = xcalloc(count, sizeof(*functions->all));
	for (size_t i = 0; i < count; i++)
		if (FIELD(elf, Sym, symbols.data, i, st_name) < names.size)
			add_function(functions, elf, symbols.data, i,
				     is_hidden_version(&versions, i));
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

const struct elf_function *elf_function_holding(const struct elf_functions *functions,
						uint64_t address)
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
	found = &functions->all[low - 1];
	/* In a stripped file, an address past the function's end is in one that has no symbol. */
	if (address - found->address >= MAX(found->size, 1))
		return NULL;
	return found;
}

const char *elf_function_at(const struct elf_functions *functions, uint64_t address)
{
	const struct elf_function *found = elf_function_holding(functions, address);

	return found ? functions->names + found->name : NULL;
}

const struct elf_function *elf_function_named(const struct elf_functions *functions,
					      const char *name)
{
	const struct elf_function *best = NULL;

	for (size_t i = 0; i < functions->count; i++) {
		const struct elf_function *each = &functions->all[i];

		if (!strcmp(functions->names + each->name, name) &&
		    (!best || each->rank < best->rank))
			best = each;
	}
	return best;
}

uint64_t elf_variable_named(const struct elf_file *elf, int fd, struct text name)
{
	void *sections = read_section_headers(elf, fd);
	struct section symbols, names;
	uint64_t address = 0;
	size_t table, count = 0;

	if (!sections)
		return 0;
	table = find_section(elf, sections, SHT_SYMTAB);
	if (!table)
		table = find_section(elf, sections, SHT_DYNSYM);
	symbols = read_section(elf, fd, sections, table);
	names = read_section(elf, fd, sections,
			     table ? FIELD(elf, Shdr, sections, table, sh_link) : 0);
	for (size_t i = 0; i < symbols.size / SIZE_OF(elf, Sym); i++) {
		const uint32_t at = FIELD(elf, Sym, symbols.data, i, st_name);

		if (ELF32_ST_TYPE(FIELD(elf, Sym, symbols.data, i, st_info)) == STT_OBJECT &&
		    at < names.size && text_is(name, (char *)names.data + at)) {
			address = FIELD(elf, Sym, symbols.data, i, st_value);
			count++;
		}
	}
	free(names.data);
	free(symbols.data);
	free(sections);
	return count == 1 ? address : 0;
}

/* Sets @found to the function of this file that @relocation names, if there is one. */
static bool follow_relocation(const struct elf_file *elf, int fd, const Elf64_Rela *relocation,
			      struct elf_function *found)
{
	const uint64_t index = ELF64_R_SYM(relocation->r_info);
	struct elf_segment symbols;
	Elf64_Sym *symbol = NULL;

	/* Of a PLT's slots, only those with an IRELATIVE relocation have no symbol. */
	*found = (struct elf_function){ .is_indirect = !index };
	if (!index)
		return true;
	if (elf_section_named(elf, fd, ".dynsym", &symbols))
		symbol = elf_file_read(elf, fd, symbols.offset + index * sizeof(*symbol),
				       sizeof(*symbol));
	if (symbol && symbol->st_shndx != SHN_UNDEF) {
		found->address = symbol->st_value;
		found->is_indirect = ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC;
	}
	free(symbol);
	return found->address;
}

/* Returns the contents of the section called @name. */
static struct section read_named_section(const struct elf_file *elf, int fd, const char *name)
{
	struct section section = { 0 };
	struct elf_segment place;

	if (elf_section_named(elf, fd, name, &place))
		section.data = elf_file_read(elf, fd, place.offset, place.size);
	if (section.data)
		section.size = (size_t)place.size;
	return section;
}

/* A function whose address is taken too has its slot among the data's. */
static const char *const relocation_tables[] = { ".rela.plt", ".rela.dyn" };

bool elf_function_in_slot(const struct elf_file *elf, int fd, uint64_t slot,
			  struct elf_function *found)
{
	bool is_found = false;

	for (size_t n = 0; n < ARRAY_SIZE(relocation_tables) && !elf->is_32_bit && !is_found; n++) {
		const struct section table = read_named_section(elf, fd, relocation_tables[n]);
		const Elf64_Rela *all = table.data;

		for (size_t i = 0; i < table.size / sizeof(*all) && !is_found; i++)
			if (all[i].r_offset == slot)
				is_found = follow_relocation(elf, fd, &all[i], found);
		free(table.data);
	}
	return is_found;
}

/* Returns the index of the dynamic symbol @name, or 0. */
static size_t find_dynamic_symbol(const struct elf_file *elf, int fd, const char *name)
{
	const struct section symbols = read_named_section(elf, fd, ".dynsym");
	const struct section names = read_named_section(elf, fd, ".dynstr");
	const Elf64_Sym *all = symbols.data;
	size_t found = 0;

	for (size_t i = 1; i < symbols.size / sizeof(*all) && !found; i++)
		if (all[i].st_name < names.size &&
		    !strcmp((char *)names.data + all[i].st_name, name))
			found = i;
	free(symbols.data);
	free(names.data);
	return found;
}

uint64_t elf_slot_for(const struct elf_file *elf, int fd, const char *name)
{
	const size_t symbol = elf->is_32_bit ? 0 : find_dynamic_symbol(elf, fd, name);
	uint64_t slot = 0;

	for (size_t n = 0; n < ARRAY_SIZE(relocation_tables) && symbol && !slot; n++) {
		const struct section table = read_named_section(elf, fd, relocation_tables[n]);
		const Elf64_Rela *all = table.data;

		for (size_t i = 0; i < table.size / sizeof(*all) && !slot; i++)
			if (ELF64_R_SYM(all[i].r_info) == symbol)
				slot = all[i].r_offset;
		free(table.data);
	}
	return slot;
}
