// SPDX-License-Identifier: MIT
/* Until backup_commit(), files are only renamed. So a reset at any step loses none of them. */
#include "system/backup.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "system/path.h"

char *backup_name(const char *path)
{
	return xasprintf("%s.old", path);
}

static void forget(struct backup *backup)
{
	free(backup->old);
	free(backup->older);
	*backup = (struct backup){ 0 };
}

static void move_back(const char *from, const char *to)
{
	if (rename(from, to)) {
		pr_err("cannot move %s back to %s: %s.\nMove it yourself.", from, to,
		       strerror(errno));
		return;
	}
	/* Between two links to one file, rename() does nothing. */
	unlink(from);
}

/* Returns 0 or an errno. */
static int set_older_aside(struct backup *backup)
{
	struct stat status;

	if (lstat(backup->old, &status))
		return 0;
	if (S_ISDIR(status.st_mode))
		return EISDIR;
	if (rename(backup->old, backup->older))
		return errno;
	backup->has_older = true;
	return 0;
}

/* Returns 0 or an errno. */
static int link_or_move(const char *path, uid_t owner, const char *old)
{
	/*
	 * With a link, there is no moment at which @path is missing. But vfat has no links, and in
	 * a folder such as /tmp we could not remove a link to another user's file.
	 */
	if (owner == geteuid() && !link(path, old))
		return 0;
	if (rename(path, old))
		return errno;
	return 0;
}

int backup_make(struct backup *backup, const char *path)
{
	struct stat status;
	int error;

	if (lstat(path, &status))
		return 0;
	backup->old = backup_name(path);
	backup->older = hidden_beside(path, "older");
	error = set_older_aside(backup);
	if (!error)
		error = link_or_move(path, status.st_uid, backup->old);
	if (error) {
		if (backup->has_older)
			move_back(backup->older, backup->old);
		forget(backup);
	}
	return error;
}

void backup_commit(struct backup *backup)
{
	/* Even without ->has_older, a run that was killed may have left one. */
	if (backup->older)
		unlink(backup->older);
	forget(backup);
}

void backup_revert(struct backup *backup, const char *path)
{
	if (!backup->old)
		return;
	move_back(backup->old, path);
	/* If that has failed, FILE.old is the only copy of the earlier file. */
	if (backup->has_older && access(backup->old, F_OK))
		move_back(backup->older, backup->old);
	forget(backup);
}
