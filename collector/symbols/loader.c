// SPDX-License-Identifier: MIT
/* Searches the usual folders for a file, and asks the dynamic loader about indirect functions. */
#include "symbols/loader.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <glob.h>
#include <link.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "symbols/elf_file.h"

#define LIBRARY_FOLDERS \
	"/usr/local/lib:/lib/*-linux-*:/usr/lib/*-linux-*:/lib64:/usr/lib64:/lib:/usr/lib"
#define LOADING_LIMIT_S 10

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
/* Loads the library, and writes the address of @function to @fd. Returns whether it did. */
static bool ask_loader(const char *path, const char *function, int fd)
{
	void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
	struct link_map *map;
	const void *chosen;
	uint64_t address;

	if (!library)
		return false;
	chosen = dlsym(library, function);
	if (!chosen || dlinfo(library, RTLD_DI_LINKMAP, (void *)&map))
		return false;
	address = (uintptr_t)chosen - map->l_addr;
	return write(fd, &address, sizeof(address)) == sizeof(address);
}
#else
#define ask_loader(path, function, fd) false
#endif

/* A child loads the library, since its constructors could crash or hang the collector. */
bool loader_resolve_ifunc(const char *path, const char *function, uint64_t *address)
{
	bool is_answered;
	int ends[2];
	pid_t child;

	if (pipe2(ends, O_CLOEXEC))
		return false;
	child = fork();
	if (!child) {
		alarm(LOADING_LIMIT_S);
		_exit(!ask_loader(path, function, ends[1]));
	}
	close(ends[1]);
	is_answered = read(ends[0], address, sizeof(*address)) == sizeof(*address);
	close(ends[0]);
	if (child > 0)
		waitpid(child, NULL, 0);
	return is_answered;
}
