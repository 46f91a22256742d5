// SPDX-License-Identifier: MIT
#include "system/tracefs.h"

#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Older C libraries lack the calls of Linux 5.2, whose numbers are the same everywhere. */
enum { CALL_FSOPEN = 430, CALL_FSCONFIG, CALL_FSMOUNT };
enum { CLOSE_ON_EXEC = 1, COMMAND_CREATE = 6 };

/* Makes a mount that is attached to no folder, and so is seen by nobody else. */
static int mount_privately(void)
{
	const int context = (int)syscall(CALL_FSOPEN, "tracefs", CLOSE_ON_EXEC);
	int root = -1;

	if (context < 0)
		return -1;
	if (!syscall(CALL_FSCONFIG, context, COMMAND_CREATE, NULL, NULL, 0))
		root = (int)syscall(CALL_FSMOUNT, context, CLOSE_ON_EXEC, 0);
	close(context);
	return root;
}

/* Before Linux 6.0, a further mount would reset the owner and the mode of one that exists. */
int tracefs_open(void)
{
	if (!access("/sys/kernel/tracing/events", F_OK))
		return open("/sys/kernel/tracing", O_PATH | O_CLOEXEC);
	if (!access("/sys/kernel/debug/tracing/events", F_OK))
		return open("/sys/kernel/debug/tracing", O_PATH | O_CLOEXEC);
	return mount_privately();
}

struct contents tracefs_read(int tracefs, const char *format, ...)
{
	struct contents contents = { 0 };
	char path[PATH_MAX];
	va_list arguments;
	int fd;

	va_start(arguments, format);
	vsnprintf(path, sizeof(path), format, arguments);
	va_end(arguments);
	fd = openat(tracefs, path, O_RDONLY | O_CLOEXEC);
	if (fd >= 0) {
		contents = contents_of_fd(fd);
		close(fd);
	}
	return contents;
}
