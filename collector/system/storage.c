// SPDX-License-Identifier: MIT
/* A read-only root is often made writable by an overlay, whose upper layer is a tmpfs. */
#include "system/storage.h"

#include <linux/magic.h>
#include <mntent.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "system/path.h"

#define UPPER_OPTION "upperdir"

/* Returns the magic number of the file system that holds @path, or 0. */
static uint32_t type_of(const char *path)
{
	struct statfs status;

	if (statfs(path, &status))
		return 0;
	return (uint32_t)status.f_type;
}

/* Returns type_of() the upper layer of the overlay @mount, or 0. */
static uint32_t type_of_upper(const struct mntent *mount)
{
	char *upper = hasmntopt(mount, UPPER_OPTION);

	if (!upper)
		return 0;
	upper += strlen(UPPER_OPTION "=");
	return type_of(strsep(&upper, ","));
}

/* Returns type_of() the layer to which the overlay that holds @folder writes, or 0. */
static uint32_t type_under_overlay(const char *folder)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	const struct mntent *mount;
	struct stat wanted, root;
	uint32_t type = 0;

	if (!mounts)
		return 0;
	while (!type && !stat(folder, &wanted) && (mount = getmntent(mounts)))
		if (!strcmp(mount->mnt_type, "overlay") && !stat(mount->mnt_dir, &root) &&
		    root.st_dev == wanted.st_dev)
			type = type_of_upper(mount);
	endmntent(mounts);
	return type;
}

bool is_kept_in_ram(const char *path)
{
	char *folder = folder_of(path);
	uint32_t type = type_of(folder);

	if (type == OVERLAYFS_SUPER_MAGIC)
		type = type_under_overlay(folder);
	free(folder);
	return type == TMPFS_MAGIC || type == RAMFS_MAGIC;
}
