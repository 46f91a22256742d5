// SPDX-License-Identifier: MIT
#include "system/oom.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/contents.h"

#define SCORE_PATH "/proc/self/oom_score_adj"
/* At -1000 we could never be killed, and so would spin for ever in a cgroup that is too small. */
#define LAST_CHOICE (-999)

static bool is_protected;
static long old_score;
static struct rlimit old_limit;

/* Returns the number that follows @label in the file, or 0. */
static long number_in(const char *path, const char *label)
{
	char *text = contents_of_file(path).text;
	const char *found = text ? strstr(text, label) : NULL;
	long number = 0;

	if (found)
		number = strtol(found + strlen(label), NULL, 10);
	free(text);
	return number;
}

/* Returns 0 or an errno. */
static int set_score(long score)
{
	const int fd = open(SCORE_PATH, O_WRONLY | O_CLOEXEC);
	int error = 0;

	if (fd < 0)
		return errno;
	if (dprintf(fd, "%ld", score) < 0)
		error = errno;
	close(fd);
	return error;
}

int oom_protect(uint64_t allowance)
{
	const uint64_t in_use = (uint64_t)number_in("/proc/self/status", "\nVmData:") << 10;
	struct rlimit limit;
	int error;

	old_score = number_in(SCORE_PATH, "");
	error = set_score(MIN(old_score, LAST_CHOICE));
	if (error)
		return error;
	getrlimit(RLIMIT_DATA, &old_limit);
	limit = old_limit;
	limit.rlim_cur = MIN(limit.rlim_cur, in_use + allowance);
	setrlimit(RLIMIT_DATA, &limit);
	is_protected = true;
	return 0;
}

void oom_restore(void)
{
	if (!is_protected)
		return;
	set_score(old_score);
	setrlimit(RLIMIT_DATA, &old_limit);
}
