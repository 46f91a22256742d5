// SPDX-License-Identifier: MIT
/* The search covers the layouts of Debian and Yocto. docs/stacks.md lists its order. */
#include "symbols/debug_file.h"

#if WITH_LIBDW
#include <dwarf.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "symbols/demangle.h"
#include "symbols/elf_file.h"
#include "symbols/libdw.h"

struct debug_file {
	int fd;
	struct elf_file header;
	struct elf_functions functions;
	struct elf_functions packed_functions; /* from .gnu_debugdata */
	Elf *elf;
	Dwarf *dwarf; /* may be NULL */
	struct debug_file *alt; /* the DWARF that dwz has moved to a shared file, or NULL */
};

/* The search for one image's debug file. */
struct search {
	struct build_id build_id; /* that the file must have */
	const char *sysroot; /* the one being searched */
	struct debug_file *best; /* so far, or NULL */
	char *link; /* the name in the first .gnu_debuglink that was found, or NULL */
	char *mismatch; /* the path of the first file with another build id, or NULL */
};

void debug_file_free(struct debug_file *file)
{
	if (!file)
		return;
	libdw.dwarf_end(file->dwarf);
	debug_file_free(file->alt);
	libdw.elf_end(file->elf);
	elf_functions_destroy(&file->functions);
	elf_functions_destroy(&file->packed_functions);
	elf_file_destroy(&file->header);
	close(file->fd);
	free(file);
}

/* Returns the ELF file at @path with its headers and build id read, or NULL. */
static struct debug_file *open_file(const char *path)
{
	struct debug_file *file;
	ssize_t size = 0;
	const void *id;
	int fd;

	if (!libdw_load())
		return NULL;
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (fd < 0)
		return NULL;
	file = xcalloc(1, sizeof(*file));
	file->fd = fd;
	if (!elf_file_init(&file->header, fd)) {
		debug_file_free(file);
		return NULL;
	}
	file->elf = libdw.elf_begin(fd, ELF_C_READ_MMAP, NULL);

	/* A debug file's program headers may point beside its notes, so libdw reads the section. */
	file->header.build_id = (struct build_id){ 0 };
	if (file->elf)
		size = libdw.dwelf_elf_gnu_build_id(file->elf, &id);
	if (size > 0)
		file->header.build_id = build_id_of((struct text){ id, (size_t)size });
	return file;
}

bool debug_file_has_lines(const struct debug_file *file)
{
	return file && file->dwarf;
}

/* Returns a descriptor of a file in memory that holds the @size @bytes, or -1. */
static int file_in_memory(const void *bytes, size_t size)
{
	const int fd = memfd_create("debugdata", MFD_CLOEXEC);

	if (fd < 0 || !bytes || write(fd, bytes, size) == (ssize_t)size)
		return fd;
	close(fd);
	return -1;
}

/* .gnu_debugdata is an ELF file with the symbols that .dynsym lacks, which xz has compressed. */
static void read_packed_functions(struct debug_file *file)
{
	struct elf_segment section;
	struct elf_file header;
	void *compressed;
	size_t size = 0;
	const char *bytes;
	Elf *elf;
	int fd;

	if (!elf_section_named(&file->header, file->fd, ".gnu_debugdata", &section))
		return;
	compressed = elf_file_read(&file->header, file->fd, section.offset, section.size);
	fd = file_in_memory(compressed, (size_t)section.size);
	free(compressed);
	elf = libdw.dwelf_elf_begin(fd);
	bytes = libdw.elf_rawfile(elf, &size);
	close(fd);

	fd = file_in_memory(bytes, size);
	if (elf_file_init(&header, fd))
		elf_functions_init(&file->packed_functions, &header, fd);
	else
		pr_warn("a .gnu_debugdata section cannot be read. It is damaged, or libdw was built without xz.");
	elf_file_destroy(&header);
	close(fd);
	libdw.elf_end(elf);
}

static size_t function_count(const struct debug_file *file)
{
	return file->functions.count + file->packed_functions.count;
}

/* Reads the symbols, and the DWARF if that has at least one compilation unit. */
static void read_contents(struct debug_file *file)
{
	Dwarf_CU *unit = NULL;

	elf_functions_init(&file->functions, &file->header, file->fd);
	read_packed_functions(file);
	file->dwarf = libdw.dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
	if (file->dwarf &&
	    libdw.dwarf_get_units(file->dwarf, NULL, &unit, NULL, NULL, NULL, NULL)) {
		libdw.dwarf_end(file->dwarf);
		file->dwarf = NULL;
	}
}

/* Takes over a @file of the right build. It is kept if it has DWARF, or the most symbols so far. */
static void keep_if_best(struct search *search, struct debug_file *file)
{
	GElf_Word crc;
	const char *link = libdw.dwelf_elf_gnu_debuglink(file->elf, &crc);

	if (link && !search->link)
		search->link = xasprintf("%s", link);
	read_contents(file);
	if (!search->best || file->dwarf || function_count(file) > function_count(search->best)) {
		debug_file_free(search->best);
		search->best = file;
	} else {
		debug_file_free(file);
	}
}

/* Tries the file at @path, unless the search has found DWARF already. It frees @path. */
static void try_file(struct search *search, char *path)
{
	struct debug_file *file = NULL;

	if (!debug_file_has_lines(search->best))
		file = open_file(path);
	if (file &&
	    text_equals(build_id_text(&search->build_id), build_id_text(&file->header.build_id))) {
		keep_if_best(search, file);
	} else if (file) {
		if (!search->mismatch)
			search->mismatch = xasprintf("%s", path);
		debug_file_free(file);
	}
	free(path);
}

static void try_by_build_id(struct search *search)
{
	static const char *const folders[] = { "/usr/lib/debug/.build-id", "/.build-id", "" };
	char hex[2 * MAX_BUILD_ID + 1] = "";

	for (size_t i = 0; i < search->build_id.size; i++)
		snprintf(hex + 2 * i, 3, "%02x", search->build_id.bytes[i]);
	for (size_t i = 0; search->build_id.size && i < ARRAY_SIZE(folders); i++)
		try_file(search, xasprintf("%s%s/%.2s/%s.debug", search->sysroot, folders[i], hex,
					   hex + 2));
}

/*
 * Tries the file @name in the board's folder @prefix@folder, and where debug packages put that
 * folder's files: Yocto's in .debug, and Debian's under /usr/lib/debug.
 */
static void try_in_folder(struct search *search, const char *prefix, struct text folder,
			  const char *name)
{
	static const struct {
		const char *before, *after, *suffix;
	} places[] = { { "", "", "" },
		       { "", "/.debug", "" },
		       { "", "", ".debug" },
		       { "/usr/lib/debug", "", "" },
		       { "/usr/lib/debug", "", ".debug" } };

	for (size_t i = 0; i < ARRAY_SIZE(places); i++)
		try_file(search, xasprintf("%s%s%s%.*s%s/%s%s", search->sysroot, places[i].before,
					   prefix, (int)folder.size, folder.start, places[i].after,
					   name, places[i].suffix));
}

/* Tries the file @name in the folder of @path, and at the top of the sysroot. */
static void try_by_path(struct search *search, const char *path, const char *name)
{
	struct text folder = { path, (size_t)(strrchr(path, '/') - path) };

	/* /lib may be a link to /usr/lib on the board, and not in its copy. */
	if (text_starts_with(folder, "/usr/"))
		text_skip(&folder, strlen("/usr"));
	try_in_folder(search, "", folder, name);
	try_in_folder(search, "/usr", folder, name);
	try_in_folder(search, "", text_of(""), name);
}

/* Finds the file that @file's .gnu_debugaltlink names, if it has one, and gives it to libdw. */
static void find_alt_file(struct debug_file *file, const char *const *sysroots, size_t count)
{
	struct search search = { 0 };
	const char *path;
	const void *id;
	const ssize_t size = libdw.dwelf_dwarf_gnu_debugaltlink(file->dwarf, &path, &id);

	if (size <= 0)
		return;
	search.build_id = build_id_of((struct text){ id, (size_t)size });
	for (size_t i = 0; i < count; i++) {
		search.sysroot = sysroots[i];
		try_file(&search, xasprintf("%s/%s", sysroots[i], path));
		try_by_build_id(&search);
	}
	file->alt = search.best;
	if (debug_file_has_lines(file->alt))
		libdw.dwarf_setalt(file->dwarf, file->alt->dwarf);
	free(search.link);
	free(search.mismatch);
}

struct build_id debug_file_build_id(const char *path, bool *is_elf)
{
	struct debug_file *file = open_file(path);
	struct build_id id = { 0 };

	*is_elf = file != NULL;
	if (file)
		id = file->header.build_id;
	debug_file_free(file);
	return id;
}

struct debug_file *debug_file_find(const struct image *image, const char *const *sysroots,
				   size_t count, const struct path_list *also, char **mismatch)
{
	struct search search = { .build_id = image->build_id };

	for (; also; also = also->next)
		try_file(&search, xasprintf("%s", also->path));
	for (size_t i = 0; i < count; i++) {
		search.sysroot = sysroots[i];
		try_by_build_id(&search);
		try_by_path(&search, image->path, strrchr(image->path, '/') + 1);
	}
	for (size_t i = 0; i < count && search.link; i++) {
		search.sysroot = sysroots[i];
		try_by_path(&search, image->path, search.link);
	}
	free(search.link);
	/* A file of another build is worth reporting unless the right DWARF was found too. */
	if (debug_file_has_lines(search.best)) {
		free(search.mismatch);
		search.mismatch = NULL;
		find_alt_file(search.best, sysroots, count);
	}
	*mismatch = search.mismatch;
	return search.best;
}

/*
 * The file offsets in a debug file are not the program's. But a segment's address and offset differ
 * by a multiple of its alignment, so rounding down gives the bias.
 */
uint64_t debug_file_bias(const struct debug_file *file, const struct image *image)
{
	GElf_Phdr segment;

	for (int i = 0; libdw.gelf_getphdr(file->elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X &&
		    segment.p_vaddr >= image->offset)
			return (segment.p_vaddr - image->offset) & -MAX(segment.p_align, 1);
	return 0;
}

const char *debug_file_function(const struct debug_file *file, uint64_t address)
{
	const char *name = elf_function_at(&file->functions, address);

	if (name)
		return name;
	return elf_function_at(&file->packed_functions, address);
}

/* Finds the compilation unit of @address. Some compilers write no .debug_aranges to look in. */
static bool find_unit(Dwarf *dwarf, uint64_t address, Dwarf_Die *die)
{
	Dwarf_CU *unit = NULL;

	if (libdw.dwarf_addrdie(dwarf, address, die))
		return true;
	while (!libdw.dwarf_get_units(dwarf, unit, &unit, NULL, NULL, die, NULL))
		if (libdw.dwarf_haspc(die, address) > 0)
			return true;
	return false;
}

/* Returns the mangled name of a C++ or Rust function, and the plain name of any other. */
static const char *function_name(Dwarf_Die *function)
{
	Dwarf_Attribute attribute;
	const char *name = libdw.dwarf_formstring(
		libdw.dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute));

	if (name && is_mangled(name))
		return name;
	name = libdw.dwarf_diename(function);
	return name ? name : FRAME_UNKNOWN;
}

/* Returns the value of the attribute @name, or 0 if @die has none. */
static Dwarf_Word attribute_number(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number = 0;

	libdw.dwarf_formudata(libdw.dwarf_attr(die, name, &attribute), &number);
	return number;
}

void debug_file_lines(struct debug_file *file, uint64_t address, line_taker *take, void *context)
{
	Dwarf_Die unit, *innermost = NULL, *scopes = NULL;
	Dwarf_Files *files = NULL;
	const char *source;
	int line = 0, count = 0;
	Dwarf_Line *row;

	if (!file->dwarf || !find_unit(file->dwarf, address, &unit))
		return;
	row = libdw.dwarf_getsrc_die(&unit, address);
	source = libdw.dwarf_linesrc(row, NULL, NULL);
	libdw.dwarf_lineno(row, &line);
	libdw.dwarf_getsrcfiles(&unit, &files, NULL);
	/*
	 * dwarf_getscopes() leads from an inlined function to where it was defined. So only its
	 * innermost scope is used, from which dwarf_getscopes_die() leads to where it was called.
	 */
	if (libdw.dwarf_getscopes(&unit, address, &innermost) > 0)
		count = libdw.dwarf_getscopes_die(innermost, &scopes);
	for (int i = 0; i < count && libdw.dwarf_tag(&scopes[i]) != DW_TAG_subprogram; i++) {
		if (libdw.dwarf_tag(&scopes[i]) != DW_TAG_inlined_subroutine)
			continue;
		take(context, function_name(&scopes[i]), source, line);
		source = libdw.dwarf_filesrc(files, attribute_number(&scopes[i], DW_AT_call_file),
					     NULL, NULL);
		line = (int)attribute_number(&scopes[i], DW_AT_call_line);
	}
	if (row)
		take(context, NULL, source, line);
	free(innermost);
	free(scopes);
}
#endif
