// SPDX-License-Identifier: MIT
/* Creates a trace's file without losing an earlier one, and explains what goes wrong. */
#include "system/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "system/path.h"

static const char *remedy_for(int error)
{
	switch (error) {
	case ENOSPC:
	case EDQUOT:
	case EFBIG:
		return "Make room, or use --compress, fewer --events or another --output.";
	case EPIPE:
		return "The program that was reading it has gone: see what that one said.";
	case ENOENT:
	case ENOTDIR:
		return "Make its folder first, or give another --output.";
	case EISDIR:
		return "Give --output the name of a file.";
	default:
		return "Give an --output that can be written, or -o - to send the trace down a pipe.";
	}
}

static int fail_to_write(const struct output_file *file, int error)
{
	return fail("cannot write %s: %s.\n%s", file->name, strerror(error), remedy_for(error));
}

int output_file_prepare(struct output_file *file, const char *path)
{
	struct stat status;

	*file = (struct output_file){ .name = path, .fd = -1 };
	if (!strcmp(path, "-")) {
		file->name = "standard output";
		if (isatty(STDOUT_FILENO))
			return fail("a trace is binary, and standard output is a terminal.\n"
				    "Redirect it, or give --output a file.");
		file->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	} else if (stat(path, &status)) {
		if (errno == ENOENT)
			file->path = strdup(path);
	} else if (S_ISREG(status.st_mode)) {
		/* Through a link, it is the file that gets replaced, and not the link. */
		file->path = realpath(path, NULL);
	} else {
		file->fd = open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC);
	}
	if (!file->path && file->fd < 0)
		return fail_to_write(file, errno);
	return 0;
}

/* The file is private, and whoever ran sudo will want to open it in their browser. */
static void give_to_sudo_user(const struct output_file *file)
{
	const char *uid = getenv("SUDO_UID"), *gid = getenv("SUDO_GID");

	if (!uid || !gid || !*uid || !*gid)
		return;
	if (fchown(file->fd, (uid_t)strtoul(uid, NULL, 10), (gid_t)strtoul(gid, NULL, 10)))
		pr_warn("%s stays root's: %s.", file->name, strerror(errno));
}

static int open_new(const char *path)
{
	return open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
}

int output_file_create(struct output_file *file)
{
	bool has_moved;
	int error = 0;
	char *old;

	if (!file->path)
		return 0;
	old = xasprintf("%s.old", file->path);

	has_moved = !access(file->path, F_OK);
	if (has_moved && rename(file->path, old)) {
		pr_err("cannot keep the earlier %s as %s: %s.\n"
		       "Move one of them away, or give another --output.",
		       file->name, old, strerror(errno));
		free(old);
		return -1;
	}
	file->fd = open_new(file->path);
	if (file->fd < 0) {
		error = errno;
		if (has_moved)
			rename(old, file->path);
	}
	free(old);
	if (error)
		return fail_to_write(file, error);

	give_to_sudo_user(file);
	return 0;
}

int output_file_check_folder(const char *path)
{
	const struct output_file file = { .name = path };
	char *folder = folder_of(path);
	struct stat status;
	int error = 0;

	if (access(folder, W_OK | X_OK))
		error = errno;
	else if (!stat(path, &status) && S_ISDIR(status.st_mode))
		error = EISDIR;
	free(folder);
	if (error)
		return fail_to_write(&file, error);
	return 0;
}

int output_file_create_new(struct output_file *file, const char *path)
{
	*file = (struct output_file){ .name = path, .fd = open_new(path) };
	if (file->fd < 0)
		return fail_to_write(file, errno);
	give_to_sudo_user(file);
	return 0;
}

int output_file_sync(const struct output_file *file)
{
	char *folder;
	int fd;

	if (fsync(file->fd)) {
		/* A pipe cannot be synced, and need not be. */
		if (errno == EINVAL || errno == EROFS)
			return 0;
		return errno;
	}
	folder = folder_of(file->path ? file->path : file->name);
	fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	free(folder);
	if (fd >= 0) {
		fsync(fd);
		close(fd);
	}
	return 0;
}

int output_file_close(struct output_file *file, int error)
{
	if (file->fd >= 0 && close(file->fd) && !error)
		error = errno;
	file->fd = -1;
	free(file->path);
	file->path = NULL;
	if (error)
		return fail_to_write(file, error);
	return 0;
}
