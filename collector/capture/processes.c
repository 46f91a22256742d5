// SPDX-License-Identifier: MIT
/* Reads only each thread's comm, which takes no lock that a stuck process could hold. */
#include "capture/processes.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/contents.h"
#include "model/tasks.h"

static bool has_name(const char *path, const char *pattern)
{
	const struct contents name = contents_of_file(path);
	bool result = false;

	if (name.text && name.size) {
		name.text[name.size - 1] = '\0';
		result = task_name_matches(pattern, name.text);
	}
	free(name.text);
	return result;
}

int processes_named(const char *pattern, int (*take)(void *context, uint32_t pid), void *context)
{
	glob_t paths = { 0 };
	uint32_t last = 0;
	int result = 0;

	glob("/proc/[0-9]*/task/[0-9]*/comm", GLOB_NOSORT, NULL, &paths);
	for (size_t i = 0; i < paths.gl_pathc && !result; i++) {
		const char *path = paths.gl_pathv[i];
		const uint32_t pid = (uint32_t)strtoul(path + strlen("/proc/"), NULL, 10);

		if (pid == last || pid == (uint32_t)getpid() || !has_name(path, pattern))
			continue;
		last = pid;
		result = take(context, pid);
	}
	globfree(&paths);
	if (!last)
		return fail(
			"--pid '%s' is not a pid, and no running process or thread has that name.\n"
			"Check it against ps. To start a program and follow it: -p command -- PROGRAM",
			pattern);
	return result;
}
