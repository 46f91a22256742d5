// SPDX-License-Identifier: MIT
/* Searches the usual folders for a file, and asks the dynamic loader about indirect functions. */
#include "symbols/loader.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <glob.h>
#include <link.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/wait.h>
#include <unistd.h>

#include "symbols/elf_file.h"
#include "symbols/sandbox.h"

#define LIBRARY_FOLDERS \
	"/usr/local/lib:/lib/*-linux-*:/usr/lib/*-linux-*:/lib64:/usr/lib64:/lib:/usr/lib"
#define LOADING_LIMIT_MS 10000

/* A library's name may also match a linker script, or a build of the other word size. */
static bool is_native_elf(const char *path)
{
	const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	struct elf_file elf;
	bool is_native;

	if (fd < 0)
		return false;
	is_native = elf_file_init(&elf, fd) && elf.is_32_bit == (sizeof(void *) == 4);
	elf_file_destroy(&elf);
	close(fd);
	return is_native;
}

/*
 * Returns the first file called @name@suffix in the colon-separated @list of folders, or NULL.
 * The folders and @suffix may have wildcards. The caller frees the result.
 */
static char *find_in(const char *list, struct text name, const char *suffix)
{
	struct text folders = text_of(list);
	char *found = NULL;

	while (folders.size && !found) {
		const struct text folder = text_split(&folders, ':');
		char *pattern = xasprintf("%.*s/%.*s%s", (int)folder.size, folder.start,
					  (int)name.size, name.start, suffix);
		glob_t paths = { 0 };

		glob(pattern, 0, NULL, &paths);
		for (size_t i = 0; i < paths.gl_pathc && !found; i++)
			if (is_native_elf(paths.gl_pathv[i]))
				found = xasprintf("%s", paths.gl_pathv[i]);
		globfree(&paths);
		free(pattern);
	}
	return found;
}

char *loader_find(struct text name)
{
	const char *const lists[] = { ".", getenv("PATH"), getenv("LD_LIBRARY_PATH"),
				      LIBRARY_FOLDERS };
	const bool is_path = memchr(name.start, '/', name.size);

	for (size_t i = 0; i < ARRAY_SIZE(lists) && !is_path; i++) {
		char *found;

		if (!lists[i])
			continue;
		found = find_in(lists[i], name, "");
		if (!found)
			found = find_in(lists[i], name, ".so*");
		if (found)
			return found;
	}
	return xasprintf("%.*s", (int)name.size, name.start);
}

#if WITH_DLOPEN
/* Returns the address at which @library was loaded, less that at which it was linked. */
static uintptr_t bias_of(void *library)
{
	struct link_map *map;

	return dlinfo(library, RTLD_DI_LINKMAP, (void *)&map) ? 0 : map->l_addr;
}

/* Returns @address as @library was linked, or 0 if it lies in another file, such as the vDSO. */
static uint64_t linked_address(void *library, const void *address)
{
	Dl_info place;

	if (!address || !dladdr(address, &place) || (uintptr_t)place.dli_fbase != bias_of(library))
		return 0;
	return (uintptr_t)address - bias_of(library);
}

/* Returns the address of @function, or 0. @flags may forbid loading the library. */
static uint64_t ask_loader(const char *path, const char *function, int flags)
{
	void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL | flags);
	const void *address;
	Dl_info place;

	if (!library)
		return 0;
	address = dlsym(library, function);
	if (dladdr(address, &place) && (uintptr_t)place.dli_fbase == getauxval(AT_SYSINFO_EHDR))
		return LOADER_IN_VDSO;
	return linked_address(library, address);
}

uint64_t loader_read_own_slot(const char *path, uint64_t slot)
{
	void *library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);

	if (!library)
		return 0;
	// NOLINTNEXTLINE(performance-no-int-to-ptr)
	return linked_address(library, *(void **)(bias_of(library) + (uintptr_t)slot));
}
#else
#define ask_loader(path, function, flags) 0

uint64_t loader_read_own_slot(const char *path, uint64_t slot)
{
	return 0;
}
#endif

/* Loading a library runs its constructors, which could do anything. So a confined child does it. */
static uint64_t ask_child(const char *path, const char *function)
{
	struct pollfd answer = { .events = POLLIN };
	uint64_t address = 0;
	int ends[2];
	pid_t child;

	if (pipe2(ends, O_CLOEXEC))
		return 0;
	child = fork();
	if (!child) {
		if (sandbox_enter(ends[1]))
			address = ask_loader(path, function, 0);
		_exit(write(ends[1], &address, sizeof(address)) < 0);
	}
	close(ends[1]);
	answer.fd = ends[0];
	if (poll(&answer, 1, LOADING_LIMIT_MS) != 1 ||
	    read(ends[0], &address, sizeof(address)) != sizeof(address))
		address = 0;
	close(ends[0]);
	if (child > 0) {
		kill(child, SIGKILL);
		waitpid(child, NULL, 0);
	}
	return address;
}

bool loader_resolve_ifunc(const char *path, const char *function, uint64_t *address)
{
	*address = ask_loader(path, function, RTLD_NOLOAD);
	if (!*address)
		*address = ask_child(path, function);
	return *address;
}
