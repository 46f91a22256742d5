// SPDX-License-Identifier: MIT
/* Creates an output without losing an earlier one, and explains what goes wrong. */
#include "system/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "system/draft.h"
#include "system/path.h"

#define PRIVATE_MODE 0600
#define PUBLIC_MODE 0666
/* The kernel follows no more than this. */
#define MAX_LINKS 40

static const char *remedy_for(const struct output_file *file, int error)
{
	if (file->is_picture)
		return "Give --svg a file that can be written, in a folder that can be too.";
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
	case EBUSY:
		return "Wait for the other ringside that is writing it, or give another --output.";
	default:
		return "Give an --output that can be written, or -o - to send the trace down a pipe.";
	}
}

static int fail_to_write(const struct output_file *file, int error)
{
	return fail("cannot write %s: %s.\n%s", file->name, strerror(error),
		    remedy_for(file, error));
}

/* Returns whether @link is in /proc, where it stands for an open file and not for a name. */
static bool is_in_proc(const char *link)
{
	char *folder = folder_of(link);
	struct statfs status;
	const bool result = !statfs(folder, &status) && status.f_type == PROC_SUPER_MAGIC;

	free(folder);
	return result;
}

/*
 * Returns the name that @path leads to, which need not exist, for the caller to free. Returns NULL
 * if it leads to a descriptor, as /dev/stdout does.
 */
static char *follow_links(const char *path)
{
	char *name = xasprintf("%s", path);

	for (int i = 0; name && i < MAX_LINKS; i++) {
		char target[PATH_MAX], *link = name;
		const int size = (int)readlink(link, target, sizeof(target));

		if (size <= 0)
			break;
		if (is_in_proc(link))
			name = NULL;
		else if (target[0] == '/')
			name = xasprintf("%.*s", size, target);
		else
			name = xasprintf("%.*s%.*s", (int)(file_name_of(link) - link), link, size,
					 target);
		free(link);
	}
	return name;
}

char *output_file_backup_name(const char *path)
{
	char *real = follow_links(path), *old;

	if (!real)
		return backup_name(path);
	old = backup_name(real);
	free(real);
	return old;
}

static int prepare_path(struct output_file *file)
{
	struct stat status;
	const bool exists = !stat(file->name, &status);

	if (!exists && errno != ENOENT)
		return fail_to_write(file, errno);
	/* Through a link, it is the file that gets replaced, and not the link. */
	if (!exists || S_ISREG(status.st_mode))
		file->path = follow_links(file->name);
	if (file->path) {
		file->has_earlier = exists;
		return 0;
	}
	file->fd = open(file->name, O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC);
	if (file->fd < 0)
		return fail_to_write(file, errno);
	return 0;
}

int output_file_prepare(struct output_file *file, const char *path)
{
	*file = (struct output_file){ .name = path, .fd = -1 };
	if (strcmp(path, "-") != 0)
		return prepare_path(file);

	file->name = "standard output";
	if (isatty(STDOUT_FILENO))
		return fail("a trace is binary, and standard output is a terminal.\n"
			    "Redirect it, or give --output a file.");
	file->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	if (file->fd < 0)
		return fail_to_write(file, errno);
	return 0;
}

int output_file_prepare_picture(struct output_file *file, const char *path)
{
	*file = (struct output_file){ .name = path, .fd = -1, .is_picture = true };
	if (prepare_path(file))
		return -1;
	if (file->has_earlier && access(file->path, W_OK))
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

static void copy_owner_and_mode(const struct output_file *file)
{
	struct stat earlier;

	if (stat(file->path, &earlier))
		return;
	if (fchown(file->fd, earlier.st_uid, earlier.st_gid))
		pr_warn("%s gets a new owner: %s.", file->name, strerror(errno));
	fchmod(file->fd, earlier.st_mode & PUBLIC_MODE);
}

static int open_new(const char *path)
{
	return open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, PRIVATE_MODE);
}

static int keep_earlier(struct output_file *file)
{
	const int error = backup_make(&file->backup, file->path);

	if (!error)
		return 0;
	return fail("cannot keep the earlier %s as %s.old: %s.\n"
		    "Move one of them away, or write to another file.",
		    file->name, file->path, strerror(error));
}

int output_file_create(struct output_file *file)
{
	if (!file->path)
		return 0;
	if (keep_earlier(file))
		return -1;
	if (file->backup.old)
		unlink(file->path);
	file->fd = open_new(file->path);
	if (file->fd < 0) {
		fail_to_write(file, errno);
		backup_revert(&file->backup, file->path);
		return -1;
	}
	file->state = OUTPUT_UNCOMMITTED;
	give_to_sudo_user(file);
	return 0;
}

void output_file_commit(struct output_file *file)
{
	backup_commit(&file->backup);
	file->state = OUTPUT_SETTLED;
}

int output_file_create_draft(struct output_file *file)
{
	if (!file->path)
		return 0;
	file->state = OUTPUT_DRAFT;
	file->fd = draft_open(file->path, file->is_picture ? PUBLIC_MODE : PRIVATE_MODE);
	if (file->fd < 0)
		return fail_to_write(file, errno);
	if (file->is_picture)
		copy_owner_and_mode(file);
	else
		give_to_sudo_user(file);
	return 0;
}

static int replace_by_draft(struct output_file *file)
{
	int error;

	if (keep_earlier(file))
		return -1;
	error = draft_rename(file->fd, file->path);
	if (error) {
		fail_to_write(file, error);
		backup_revert(&file->backup, file->path);
		return -1;
	}
	backup_commit(&file->backup);
	return 0;
}

int output_file_finish_draft(struct output_file *file, int error)
{
	sigset_t all, before;
	int result;

	if (error || !file->path)
		return output_file_close(file, error);
	if (fsync(file->fd) && errno != EINVAL)
		return output_file_close(file, errno);

	/* No signal may end us between one rename and the next. */
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);
	result = replace_by_draft(file);
	sigprocmask(SIG_SETMASK, &before, NULL);

	/* The file is in place for good, so it is too late to fail. */
	if (!result && output_file_sync(file))
		pr_warn("%s may not outlast a reset, because it could not be synced.", file->name);
	output_file_close(file, 0);
	return result;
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
	file->path = xasprintf("%s", path);
	give_to_sudo_user(file);
	return 0;
}

/* A pipe cannot be synced, and nor can the folders of some file systems. */
static int sync_descriptor(int fd)
{
	if (fsync(fd) && errno != EINVAL)
		return errno;
	return 0;
}

static int sync_folder_of(const char *path)
{
	char *folder = folder_of(path);
	const int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	int error = 0;

	/* A folder that may be written but not read cannot be opened. */
	if (fd < 0 && errno != EACCES)
		error = errno;
	free(folder);
	if (fd < 0)
		return error;
	error = sync_descriptor(fd);
	close(fd);
	return error;
}

int output_file_sync(const struct output_file *file)
{
	const int error = sync_descriptor(file->fd);

	if (error || !file->path)
		return error;
	return sync_folder_of(file->path);
}

int output_file_close(struct output_file *file, int error)
{
	/* A draft's lock guards its name, so the name must go first. */
	if (file->state == OUTPUT_DRAFT)
		draft_discard();
	if (file->fd >= 0 && close(file->fd) && !error)
		error = errno;
	file->fd = -1;
	if (error)
		fail_to_write(file, error);
	if (file->path && file->state == OUTPUT_UNCOMMITTED) {
		/* On a full disk, even a rename may need the room that this frees. */
		unlink(file->path);
		backup_revert(&file->backup, file->path);
	}
	file->state = OUTPUT_SETTLED;
	free(file->path);
	file->path = NULL;
	return error ? -1 : 0;
}
