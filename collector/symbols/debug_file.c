// SPDX-License-Identifier: MIT
#include "symbols/debug_file.h"

#if WITH_LIBDW
#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "symbols/elf_file.h"

struct debug_file {
	int fd;
	struct elf_file header;
	struct elf_functions functions;
	Elf *elf;
	Dwarf *dwarf; /* may be NULL */
	struct debug_file *shared; /* what dwz has taken out of it */
};

struct search {
	struct build_id build_id;
	const char *sysroot;
	struct debug_file *best;
	char *link; /* the debuglink of a file that was found */
	char *wrong;
};

void debug_file_free(struct debug_file *file)
{
	if (!file)
		return;
	dwarf_end(file->dwarf);
	debug_file_free(file->shared);
	elf_end(file->elf);
	elf_functions_destroy(&file->functions);
	elf_file_destroy(&file->header);
	close(file->fd);
	free(file);
}

static struct debug_file *open_file(const char *path)
{
	const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	struct debug_file *file = fd < 0 ? NULL : xcalloc(1, sizeof(*file));
	const void *id;
	ssize_t size;

	if (!file)
		return NULL;
	file->fd = fd;
	if (!elf_file_init(&file->header, fd)) {
		debug_file_free(file);
		return NULL;
	}
	elf_version(EV_CURRENT);
	file->elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	/* A debug file's segments may no longer point at its notes. */
	size = file->elf ? dwelf_elf_gnu_build_id(file->elf, &id) : 0;
	file->header.build_id = build_id_of(size > 0 ? (struct text){ id, (size_t)size } :
						       text_of(""));
	return file;
}

static size_t worth(const struct debug_file *file)
{
	return !file ? 0 : file->dwarf ? SIZE_MAX : file->functions.count + 1;
}

static void consider(struct search *search, char *path)
{
	struct debug_file *file = worth(search->best) == SIZE_MAX ? NULL : open_file(path);
	const char *link;
	GElf_Word crc;

	if (file &&
	    !text_equals(build_id_text(&search->build_id), build_id_text(&file->header.build_id))) {
		if (!search->wrong)
			search->wrong = xasprintf("%s", path);
	} else if (file) {
		struct debug_file *loser = search->best;

		link = dwelf_elf_gnu_debuglink(file->elf, &crc);
		if (link && !search->link)
			search->link = xasprintf("%s", link);
		elf_functions_init(&file->functions, &file->header, file->fd);
		file->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
		if (file->dwarf && dwarf_get_units(file->dwarf, NULL, &(Dwarf_CU *){ NULL }, NULL,
						   NULL, NULL, NULL)) {
			dwarf_end(file->dwarf);
			file->dwarf = NULL;
		}
		if (worth(file) > worth(loser)) {
			search->best = file;
			file = loser;
		}
	}
	debug_file_free(file);
	free(path);
}

static void look_by_build_id(struct search *search)
{
	static const char *const folders[] = { "/usr/lib/debug/.build-id", "/.build-id", "" };
	char hex[2 * MAX_BUILD_ID + 1] = "";

	for (size_t i = 0; i < search->build_id.size; i++)
		snprintf(hex + 2 * i, 3, "%02x", search->build_id.bytes[i]);
	for (size_t i = 0; search->build_id.size && i < ARRAY_SIZE(folders); i++)
		consider(search, xasprintf("%s%s/%.2s/%s.debug", search->sysroot, folders[i], hex,
					   hex + 2));
}

/* @folder is "" or begins with a slash. Yocto's -dbg packages use .debug. */
static void look_in(struct search *search, const char *prefix, struct text folder, const char *name)
{
	static const struct {
		const char *before, *after, *suffix;
	} places[] = { { "", "", "" },
		       { "", "/.debug", "" },
		       { "", "", ".debug" },
		       { "/usr/lib/debug", "", "" },
		       { "/usr/lib/debug", "", ".debug" } };

	for (size_t i = 0; i < ARRAY_SIZE(places); i++)
		consider(search, xasprintf("%s%s%s%.*s%s/%s%s", search->sysroot, places[i].before,
					   prefix, (int)folder.size, folder.start, places[i].after,
					   name, places[i].suffix));
}

static void look_by_path(struct search *search, const char *path, const char *name)
{
	struct text folder = { path, (size_t)(strrchr(path, '/') - path) };

	/* /lib may be a link to /usr/lib on the board, and not in its copy. */
	if (text_starts_with(folder, "/usr/"))
		text_skip(&folder, strlen("/usr"));
	look_in(search, "", folder, name);
	look_in(search, "/usr", folder, name);
	look_in(search, "", text_of(""), name);
}

static void find_shared(struct debug_file *file, const char *const *sysroots, size_t count)
{
	struct search search = { 0 };
	const char *path;
	const void *id;
	const ssize_t size = file->dwarf ? dwelf_dwarf_gnu_debugaltlink(file->dwarf, &path, &id) :
					   0;

	for (size_t i = 0; size > 0 && i < count; i++) {
		search.build_id = build_id_of((struct text){ id, (size_t)size });
		search.sysroot = sysroots[i];
		consider(&search, xasprintf("%s/%s", sysroots[i], path));
		look_by_build_id(&search);
	}
	file->shared = search.best;
	if (file->shared && file->shared->dwarf)
		dwarf_setalt(file->dwarf, file->shared->dwarf);
	free(search.link);
	free(search.wrong);
}

struct debug_file *debug_file_find(const struct image *image, const char *const *sysroots,
				   size_t count, char **wrong)
{
	struct search search = { .build_id = image->build_id };

	for (size_t i = 0; i < count; i++) {
		search.sysroot = sysroots[i];
		look_by_build_id(&search);
		look_by_path(&search, image->path, strrchr(image->path, '/') + 1);
	}
	for (size_t i = 0; i < count && search.link; i++) {
		search.sysroot = sysroots[i];
		look_by_path(&search, image->path, search.link);
	}
	free(search.link);
	/* The stripped program is no excuse for a wrong debug file. */
	if (worth(search.best) == SIZE_MAX) {
		free(search.wrong);
		search.wrong = NULL;
		find_shared(search.best, sysroots, count);
	}
	*wrong = search.wrong;
	return search.best;
}

/* Offsets in a debug file are not the program's. But a bias is a whole number of alignments. */
uint64_t debug_file_bias(const struct debug_file *file, const struct image *image)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X &&
		    segment.p_vaddr >= image->offset)
			return (segment.p_vaddr - image->offset) & -MAX(segment.p_align, 1);
	return 0;
}

const char *debug_file_function(const struct debug_file *file, uint64_t address)
{
	return elf_function_at(&file->functions, address);
}

/* Some compilers write no index of addresses. */
static bool find_unit(Dwarf *dwarf, uint64_t address, Dwarf_Die *die)
{
	Dwarf_CU *unit = NULL;

	if (dwarf_addrdie(dwarf, address, die))
		return true;
	while (!dwarf_get_units(dwarf, unit, &unit, NULL, NULL, die, NULL))
		if (dwarf_haspc(die, address) > 0)
			return true;
	return false;
}

static const char *name_of(Dwarf_Die *function)
{
	Dwarf_Attribute attribute;
	const char *name =
		dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute));

	return name && !strncmp(name, "_Z", 2) ? name : dwarf_diename(function);
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number = 0;

	dwarf_formudata(dwarf_attr(die, name, &attribute), &number);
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
	row = dwarf_getsrc_die(&unit, address);
	source = dwarf_linesrc(row, NULL, NULL);
	dwarf_lineno(row, &line);
	dwarf_getsrcfiles(&unit, &files, NULL);
	/* The first call gives the scopes in which an inlined function was written, and not those of its caller. */
	if (dwarf_getscopes(&unit, address, &innermost) > 0)
		count = dwarf_getscopes_die(innermost, &scopes);
	for (int i = 0; i < count && dwarf_tag(&scopes[i]) != DW_TAG_subprogram; i++) {
		if (dwarf_tag(&scopes[i]) != DW_TAG_inlined_subroutine)
			continue;
		take(context, name_of(&scopes[i]) ? name_of(&scopes[i]) : FRAME_UNKNOWN, source,
		     line);
		source = dwarf_filesrc(files, number_of(&scopes[i], DW_AT_call_file), NULL, NULL);
		line = (int)number_of(&scopes[i], DW_AT_call_line);
	}
	if (row)
		take(context, NULL, source, line);
	free(innermost);
	free(scopes);
}
#endif
