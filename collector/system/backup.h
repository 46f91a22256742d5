/* SPDX-License-Identifier: MIT */
/* Keeps an earlier FILE as FILE.old, in a way that can be undone. */
#ifndef SYSTEM_BACKUP_H
#define SYSTEM_BACKUP_H

#include "base/base.h"

/* It is all zeros unless a backup awaits backup_commit() or backup_revert(). */
struct backup {
	char *old; /* FILE.old */
	char *older; /* the hidden name under which the former FILE.old waits */
	bool has_older;
};

/* Returns the name of the backup of @path, for the caller to free. */
char *backup_name(const char *path);

/*
 * Gives the file at @path, if there is one, its backup's name. It may keep @path as well, until
 * the caller replaces that. Returns 0, or an errno if nothing has changed.
 */
int backup_make(struct backup *backup, const char *path);

/* Deletes the former FILE.old. */
void backup_commit(struct backup *backup);

/* Gives both files their names back. It prints an error if it cannot. */
void backup_revert(struct backup *backup, const char *path);

#endif
