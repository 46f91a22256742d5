/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Where a mount is attached. follow_up() and d_path() tell, but they take locks,
 * which on PREEMPT_RT sleep. So we read the two fields that have stood just
 * before the vfsmount since Linux 3.3, once follow_up() has agreed with them.
 */
#ifndef RS_COMPAT_MOUNT_H
#define RS_COMPAT_MOUNT_H

#include <linux/mount.h>
#include <linux/namei.h>
#include <linux/uaccess.h>

struct rs_mount {
	struct hlist_node hash;
	struct rs_mount *parent; /* itself, at the top */
	struct dentry *mountpoint;
	struct vfsmount mnt;
};

static __always_inline struct rs_mount *rs_mount_of(struct vfsmount *mnt)
{
	return container_of(mnt, struct rs_mount, mnt);
}

/* It is not so with CONFIG_RANDSTRUCT. */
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
