// SPDX-License-Identifier: MIT
/* Looks each allocator up in the program and then in its libraries, as the dynamic loader does. */
#include "capture/leak_probes.h"

#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <unistd.h>

#include "model/allocators.h"
#include "symbols/loader.h"

#define MAX_LIBRARIES 128

struct search {
	struct probe *probes;
	size_t *count;
	uint64_t found; /* a bit for each row of allocators[] */
	char *paths[MAX_LIBRARIES]; /* the program, and then its libraries */
	size_t path_count;
};

static void add_library(struct search *search, struct text name)
{
	if (name.size && search->path_count < MAX_LIBRARIES)
		search->paths[search->path_count++] = loader_find(name);
}

static void add_preloaded(struct search *search)
{
	const char *list = getenv("LD_PRELOAD");

	while (list && *list) {
		const size_t size = strcspn(list, ": ");

		add_library(search, (struct text){ list, size });
		list += size + strspn(list + size, ": ");
	}
}

/* Adds the libraries that a program asks for. Returns false if it is linked statically. */
static bool add_needed(struct search *search, const struct elf_file *elf, int fd)
{
	const size_t before = search->path_count;
	struct elf_segment dynamic, strings;
	ElfW(Dyn) * entries;
	char *names;

	if (!elf_section_named(elf, fd, ".dynamic", &dynamic) ||
	    !elf_section_named(elf, fd, ".dynstr", &strings))
		return false;
	entries = elf_file_read(elf, fd, dynamic.offset, dynamic.size);
	names = elf_file_read(elf, fd, strings.offset, strings.size);
	for (size_t i = 0; entries && names && i < dynamic.size / sizeof(*entries); i++)
		if (entries[i].d_tag == DT_NEEDED && entries[i].d_un.d_val < strings.size)
			add_library(search, text_of(names + entries[i].d_un.d_val));
	free(entries);
	free(names);
	return search->path_count > before;
}

static int add_probe(struct search *search, const char *path, const char *function)
{
	char *text = xasprintf("user:%s:%s", path, function);
	struct probe probe;
	size_t at = 0;

	/* It takes the place of the user's own probe, or each call would count twice. */
	while (at < *search->count && (!probe_is_user(&search->probes[at]) ||
				       strcmp(search->probes[at].function, function) != 0))
		at++;
	if (at == RS_MAX_PROBES || probe_parse(&probe, text)) {
		free(text);
		return fail("with those of --leaks, there would be over %d probes.\n"
			    "Leave out some --probe.",
			    RS_MAX_PROBES);
	}
	if (at < *search->count)
		probe_destroy(&search->probes[at]);
	else
		(*search->count)++;
	probe.is_for_leaks = true;
	search->probes[at] = probe;
	return 0;
}

/* Returns whether an earlier row of allocators[] is another name of @function. */
static bool is_alias(const struct elf_functions *functions, const struct allocator *allocator,
		     const struct elf_function *function)
{
	for (const struct allocator *each = allocators; each < allocator; each++) {
		const struct elf_function *other = elf_function_named(functions, each->name);

		if (other && other->address == function->address)
			return true;
	}
	return false;
}

/* Probes those allocators of a file that no earlier file has. */
static int add_allocators(struct search *search, const char *path,
			  const struct elf_functions *functions)
{
	/* Any other operator new calls malloc(), which is probed anyway. */
	const bool has_malloc = !(search->found & 1) && elf_function_named(functions, "malloc");

	for (size_t row = 0; allocators[row].name; row++) {
		const struct allocator *allocator = &allocators[row];
		const struct elf_function *function = elf_function_named(functions,
									 allocator->name);

		if (!function || search->found & UINT64_C(1) << row ||
		    (allocator_is_operator(allocator) && !has_malloc))
			continue;
		search->found |= UINT64_C(1) << row;
		if (!is_alias(functions, allocator, function) &&
		    add_probe(search, path, allocator->name))
			return -1;
	}
	return 0;
}

/* A file that is no ELF file, such as a script, is passed over. */
static int search_file(struct search *search, size_t index)
{
	const char *path = search->paths[index];
	const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	struct elf_functions functions;
	struct elf_file elf;
	int result = 0;

	if (fd < 0)
		return 0;
	if (elf_file_init(&elf, fd)) {
		elf_functions_init(&functions, &elf, fd);
		result = add_allocators(search, path, &functions);
		elf_functions_destroy(&functions);
		if (!index && !add_needed(search, &elf, fd) && !search->found)
			pr_warn("%s is linked statically and has no symbol 'malloc', so its own allocations are not seen.\n"
				"Run a copy that is not stripped.",
				path);
	}
	elf_file_destroy(&elf);
	close(fd);
	return result;
}

int leak_probes_add(struct probe probes[RS_MAX_PROBES], size_t *count,
		    const struct programs *programs)
{
	struct search search = { .probes = probes, .count = count, .path_count = 1 };
	int result;

	if (programs->command) {
		search.paths[0] = loader_find(text_of(programs->command));
		add_preloaded(&search);
	} else {
		search.paths[0] = xasprintf("/proc/%u/exe", programs->pids[0]);
	}
	result = search_file(&search, 0);
	add_library(&search, text_of("libc"));
	for (size_t i = 1; i < search.path_count && !result; i++)
		result = search_file(&search, i);
	for (size_t i = 0; i < search.path_count; i++)
		free(search.paths[i]);
	if (!result && !(search.found & 1))
		return fail(
			"found no malloc() for --leaks, in the program or in a C library.\n"
			"Name its file, as in: --probe user:FILE:malloc --probe user:FILE:free");
	return result;
}

int leak_probe_adapt(struct probe *probe)
{
	const struct allocator *allocator = allocator_find(text_of(probe->function));

	for (size_t i = 0; allocator && i < probe->place_count; i++) {
		struct sites *sites = &probe->places[i].sites;

		/* Only the address matters, so this saves a breakpoint and a stack for each call. */
		if (probe->is_for_leaks && allocator_only_releases(allocator)) {
			sites_keep_only_call(sites, "");
			sites->all[0].roles |= RS_SITE_NO_STACK;
		} else if (probe->is_for_leaks && sites->why_instants[0]) {
			return fail(
				"--leaks needs the result of %s(), which cannot be probed: %s.\n"
				"The kernel's own leaks are found by: --stacks alloc",
				probe->function, sites->why_instants);
		}
		if (allocator->effect == ALLOCATES_INTO)
			sites->all[0].roles |= RS_SITE_OUTPUT;
	}
	return 0;
}
