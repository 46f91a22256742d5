// SPDX-License-Identifier: MIT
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

/* Beside a library may lie a linker's script, or its twin for another ABI. */
static bool is_like_us(const char *path)
{
	const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	struct elf_file elf;
	bool is_like;

	if (fd < 0)
		return false;
	is_like = elf_file_init(&elf, fd) && elf.is_narrow == (sizeof(void *) == 4);
	elf_file_destroy(&elf);
	close(fd);
	return is_like;
}

static char *find_in(const char *list, struct text name, const char *suffix)
{
	struct text folders = text_of(list ? list : "");
	char *found = NULL;

	while (folders.size && !found) {
		const struct text folder = text_split(&folders, ':');
		char *pattern = xasprintf("%.*s/%.*s%s", (int)folder.size, folder.start,
					  (int)name.size, name.start, suffix);
		glob_t paths = { 0 };

		glob(pattern, 0, NULL, &paths);
		for (size_t i = 0; i < paths.gl_pathc && !found; i++)
			if (is_like_us(paths.gl_pathv[i]))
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
	char *found = NULL;

	for (size_t i = 0;
	     i < 2 * ARRAY_SIZE(lists) && !found && !memchr(name.start, '/', name.size); i++)
		found = find_in(lists[i / 2], name, i % 2 ? ".so*" : "");
	return found ? found : xasprintf("%.*s", (int)name.size, name.start);
}

#if WITH_DLOPEN
static bool ask_loader(const char *path, const char *function, int fd)
{
	void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
	const void *chosen = library ? dlsym(library, function) : NULL;
	struct link_map *map;
	uint64_t address;

	if (!chosen || dlinfo(library, RTLD_DI_LINKMAP, (void *)&map))
		return false;
	address = (uintptr_t)chosen - map->l_addr;
	return write(fd, &address, sizeof(address)) == sizeof(address);
}
#else
#define ask_loader(path, function, fd) false
#endif

/* In a child, since a library runs code of its own as it loads. */
bool loader_choice(const char *path, const char *function, uint64_t *address)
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
