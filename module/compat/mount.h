/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Finds where a mount is attached, without a lock.
 *
 * follow_up() and d_path() take locks, which sleep on PREEMPT_RT, and struct mount is
 * private to fs/. So we mirror its first fields, which have been the same since Linux 3.3,
 * and check them against follow_up() at load.
 */
#ifndef RS_COMPAT_MOUNT_H
#define RS_COMPAT_MOUNT_H

#include <linux/mount.h>
#include <linux/namei.h>
#include <linux/uaccess.h>

/* The start of the kernel's struct mount. */
struct rs_mount {
	struct hlist_node hash;
	struct rs_mount *parent; /* the root mount is its own parent */
	struct dentry *mountpoint;
	struct vfsmount mnt;
};

static __always_inline struct rs_mount *rs_mount_of(struct vfsmount *mnt)
{
	return container_of(mnt, struct rs_mount, mnt);
}

/*
 * Returns whether struct rs_mount matches this kernel, judged by @mnt. With
 * CONFIG_RANDSTRUCT it does not.
 */
static inline bool rs_mount_layout_holds(struct vfsmount *mnt)
{
	struct path above = { .mnt = mnt, .dentry = mnt->mnt_root };
	struct rs_mount copy;
	bool holds;

	if (copy_from_kernel_nofault(&copy, rs_mount_of(mnt), offsetof(struct rs_mount, mnt)))
		return false;
	path_get(&above);
	follow_up(&above);
	holds = copy.parent == rs_mount_of(above.mnt) && copy.mountpoint == above.dentry;
	path_put(&above);
	return holds;
}

#endif
