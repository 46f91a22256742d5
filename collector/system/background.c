// SPDX-License-Identifier: MIT
/* The parent waits on a pipe, to which the child writes one byte when it detaches. */
#include "system/background.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/base.h"

/* Returns the parent's exit status. */
static int await_detach(int pipe, pid_t child)
{
	int status;
	char byte;

	if (read(pipe, &byte, 1) == 1)
		return EXIT_SUCCESS;
	if (waitpid(child, &status, 0) != child || !WIFEXITED(status))
		return EXIT_FAILURE;
	return WEXITSTATUS(status);
}

int background_fork(void)
{
	int ends[2];
	pid_t child = -1;

	if (!pipe2(ends, O_CLOEXEC))
		child = fork();
	if (child < 0)
		return fail("cannot go into the background: %s.\n"
			    "Free some memory or end some processes.",
			    strerror(errno));
	if (child) {
		close(ends[1]);
		exit(await_detach(ends[0], child));
	}
	close(ends[0]);
	setsid();
	return ends[1];
}

void background_detach(int parent)
{
	const int nothing = open("/dev/null", O_RDWR);

	if (write(parent, "", 1) != 1)
		pr_warn("nobody is waiting for the capture to start.");
	close(parent);
	if (nothing < 0)
		return;
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		dup2(nothing, fd);
	close(nothing);
}
