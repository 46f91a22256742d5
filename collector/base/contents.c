// SPDX-License-Identifier: MIT
/* Reads files, compressed files and the output of programs into memory. */
#include "base/contents.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* /dev/kmsg refuses a read that cannot take a whole line. */
#define MIN_READ ((size_t)8192)
#define MAX_SIZE ((size_t)64 << 20)

struct contents contents_of_fd(int fd)
{
	struct contents contents = { 0 };
	size_t room = 0;

	while (contents.size < MAX_SIZE) {
		ssize_t done;

		if (room - contents.size <= MIN_READ) {
			contents.text = xreallocarray(contents.text, room, 2 * (room + MIN_READ),
						      1);
			room = 2 * (room + MIN_READ);
		}
		done = read(fd, contents.text + contents.size, room - contents.size - 1);
		if (done > 0)
			contents.size += (size_t)done;
		else if (!done || errno == EAGAIN)
			return contents;
		else if (errno != EINTR)
			break;
	}
	if (contents.size >= MAX_SIZE)
		errno = EFBIG;
	free(contents.text);
	return (struct contents){ 0 };
}

struct contents contents_of_program(const char *const *argv, bool *succeeded)
{
	struct contents contents = { 0 };
	posix_spawn_file_actions_t actions;
	int ends[2], error, status = -1;
	sighandler_t inherited;
	pid_t pid;

	*succeeded = false;
	if (pipe2(ends, O_CLOEXEC))
		return contents;
	/* While SIGCHLD is ignored, a child leaves no exit status to wait for. */
	inherited = signal(SIGCHLD, SIG_DFL);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
	error = posix_spawnp(&pid, argv[0], &actions, NULL, (char *const *)argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);

	if (!error) {
		contents = contents_of_fd(ends[0]);
		error = errno;
		close(ends[0]);
		waitpid(pid, &status, 0);
	} else {
		close(ends[0]);
	}
	signal(SIGCHLD, inherited);
	*succeeded = !status;
	errno = error;
	return contents;
}

/* Fails with EBADMSG if @program rejects the file, and with ENOPKG if it cannot be run. */
static struct contents decompress(const char *program, const char *path)
{
	bool succeeded;
	struct contents contents = contents_of_program(
		(const char *[]){ program, "-dc", "--", path, NULL }, &succeeded);

	if (succeeded)
		return contents;
	errno = contents.text ? EBADMSG : ENOPKG;
	free(contents.text);
	return (struct contents){ 0 };
}

/* Returns the program that decompresses @path, or NULL if its name does not call for one. */
static const char *decompressor_for(const char *path)
{
	static const struct {
		const char *suffix, *program;
	} formats[] = { { ".gz", "gzip" }, { ".xz", "xz" }, { ".zst", "zstd" } };
	const char *suffix = strrchr(path, '.');

	for (size_t i = 0; suffix && i < ARRAY_SIZE(formats); i++)
		if (!strcmp(suffix, formats[i].suffix))
			return formats[i].program;
	return NULL;
}

struct contents contents_of_file(const char *path)
{
	const char *program = decompressor_for(path);
	/* A compressed file is opened too, so that errno tells why it cannot be read. */
	const int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct contents contents = { 0 };

	if (fd < 0)
		return contents;
	if (program)
		contents = decompress(program, path);
	else
		contents = contents_of_fd(fd);
	close(fd);
	return contents;
}
