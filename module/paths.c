// SPDX-License-Identifier: GPL-2.0-only
/*
 * Builds the path of a file at the moment when it is used, so that it is right however the
 * task came by the descriptor.
 *
 * The walk is that of d_path(), without the locks. That is safe because dentries and mounts
 * are freed through RCU, and a caller that holds the scratch buffer has disabled preemption, which
 * holds RCU off. At worst, a racing rename garbles a name.
 *
 * The walk goes from a file to the root, so every name is built backwards, from the end of a room of
 * RS_MAX_PATH bytes. A function that builds one returns its start.
 */
#include <linux/fdtable.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/fs_struct.h>
#include <linux/magic.h>
#include <linux/nospec.h>
#include <linux/sched.h>
#include <asm/word-at-a-time.h>

#include "compat/mount.h"
#include "memory.h"
#include "paths.h"
#include "user_memory.h"

#define CUT_MARK_SIZE (sizeof(RS_CUT_MARK) - 1)

struct rs_scratch __percpu *rs_scratch __ro_after_init;

static bool can_cross_mounts __ro_after_init;

int __init rs_paths_init(void)
{
	struct path root;

	rs_scratch = rs_pool_alloc_percpu(&rs_module_pool, struct rs_scratch);
	if (!rs_scratch)
		return -ENOMEM;
	get_fs_root(current->fs, &root);
	can_cross_mounts = rs_mount_layout_holds(root.mnt);
	path_put(&root);
	if (!can_cross_mounts)
		pr_notice("ringside: paths will begin at their mount point\n");
	return 0;
}

/* Starts a name, as an empty string. */
static char *name_nothing(char *room)
{
	room[RS_MAX_PATH - 1] = '\0';
	return &room[RS_MAX_PATH - 1];
}

/* Puts up to NAME_MAX bytes of @text before @start, and returns the new start. */
static char *prepend(char *start, const char *text)
{
	const size_t size = strnlen(text, NAME_MAX);

	return memcpy(start - size, text, size);
}

/* Names a pipe, a socket or another file that is in no directory, much as /proc/PID/fd does. */
static noinline char *name_pseudo_file(char *room, const struct dentry *dentry)
{
	const struct super_block *sb = dentry->d_sb;
	const char *kind = sb->s_type->name;
	char *start = name_nothing(room);
	u64 inode;

	if (sb->s_magic == PIPEFS_MAGIC) {
		kind = "pipe";
	} else if (sb->s_magic == SOCKFS_MAGIC) {
		kind = "socket";
	} else if (dentry->d_name.len && dentry->d_name.name[0] != '/') {
		start = prepend(start, dentry->d_name.name);
		return prepend(start, sb->s_magic == ANON_INODE_FS_MAGIC ? "anon_inode:" : "/");
	}

	inode = d_inode(dentry)->i_ino;
	*--start = ']';
	do {
		*--start = '0' + do_div(inode, 10);
	} while (inode);
	*--start = '[';
	*--start = ':';
	return prepend(start, kind);
}

/*
 * Returns the length of a dentry's @name. A racing rename can leave d_name.len out of step with it,
 * so it is measured. Like fs/dcache.c, this relies on its being aligned, and padded to whole words.
 */
static __always_inline size_t measure_name(const char *name)
{
	const struct word_at_a_time constants = WORD_AT_A_TIME_CONSTANTS;
	unsigned long word, zeros;
	size_t size;

	for (size = 0; size < NAME_MAX; size += sizeof(word)) {
		word = read_word_at_a_time(name + size);
		if (has_zero(word, &zeros, &constants))
			return size +
			       find_zero(create_zero_mask(prep_zero_mask(word, zeros, &constants)));
	}
	return NAME_MAX;
}

/*
 * Prepends each component of the path to *@start, which may move down as far as @floor.
 * Returns false if it did not reach the task's root.
 */
static bool walk_to_root(char **start, const char *floor, struct vfsmount *mnt,
			 const struct dentry *dentry)
{
	const struct fs_struct *fs = current->fs;
	unsigned int steps;

	/* The walk is bounded, since racing renames could lead it round in circles. */
	for (steps = 0; steps < RS_MAX_PATH; steps++) {
		const char *name;
		size_t size;

		if (fs && dentry == READ_ONCE(fs->root.dentry) && mnt == READ_ONCE(fs->root.mnt))
			return true;
		if (dentry == mnt->mnt_root) {
			struct rs_mount *mount = rs_mount_of(mnt), *parent;

			if (!can_cross_mounts)
				return false;
			parent = READ_ONCE(mount->parent);
			if (parent == mount)
				return true;
			dentry = READ_ONCE(mount->mountpoint);
			mnt = &parent->mnt;
			continue;
		}
		if (IS_ROOT(dentry))
			return false;

		name = READ_ONCE(dentry->d_name.name);
		size = measure_name(name);
		if (*start - floor <= size)
			return false;
		*start -= size;
		memcpy(*start, name, size);
		*--*start = '/';
		dentry = READ_ONCE(dentry->d_parent);
	}
	return false;
}

static char *name_path(char *room, struct vfsmount *mnt, const struct dentry *dentry)
{
	char *start;

	if (IS_ROOT(dentry) && dentry != mnt->mnt_root && dentry->d_op && dentry->d_op->d_dname)
		return name_pseudo_file(room, dentry);

	start = name_nothing(room);
	if (!walk_to_root(&start, room + CUT_MARK_SIZE, mnt, dentry))
		return memcpy(start - CUT_MARK_SIZE, RS_CUT_MARK, CUT_MARK_SIZE);
	if (!*start)
		*--start = '/';
	return start;
}

/* Moves the name that begins at @start to the front of its @room, and returns its size. */
static u32 move_to_front(char *room, const char *start)
{
	const u32 size = room + RS_MAX_PATH - start;

	memmove(room, start, size);
	return size;
}

u32 rs_name_path(char *to, const struct path *path)
{
	return move_to_front(to, name_path(to, path->mnt, path->dentry));
}

static char *name_cwd(char *room)
{
	const struct fs_struct *fs = current->fs;

	if (!fs)
		return name_nothing(room);
	return name_path(room, READ_ONCE(fs->pwd.mnt), READ_ONCE(fs->pwd.dentry));
}

/* Returns the file of @fd without a reference. No other task may share @files. */
static struct file *peek_at_file(struct files_struct *files, unsigned int fd)
{
	const struct fdtable *table = rcu_dereference_raw(files->fdt);

	if (fd >= table->max_fds)
		return NULL;
	return rcu_dereference_raw(table->fd[array_index_nospec(fd, table->max_fds)]);
}

/* Another task may close @fd meanwhile, so this holds a reference to its file. */
static noinline char *name_shared_descriptor(char *room, int fd)
{
	struct file *file = fget_raw(fd);
	char *start;

	if (!file)
		return name_nothing(room);
	start = name_path(room, file->f_path.mnt, file->f_path.dentry);
	fput(file);
	return start;
}

char *rs_name_descriptor_at_end(char *room, int fd)
{
	struct files_struct *files = current->files;
	const struct file *file;

	if (!files)
		return name_nothing(room);
	/*
	 * As in fdget(), this pairs with the decrement by the last other task to share the table.
	 */
	if (atomic_read_acquire(&files->count) > 1)
		return name_shared_descriptor(room, fd);
	file = peek_at_file(files, fd);
	if (!file)
		return name_nothing(room);
	return name_path(room, file->f_path.mnt, file->f_path.dentry);
}

u32 rs_name_descriptor(char *to, int fd)
{
	if (fd == AT_FDCWD)
		return move_to_front(to, name_cwd(to));
	return move_to_front(to, rs_name_descriptor_at_end(to, fd));
}

u32 rs_copy_user_path(char *to, const char __user *path)
{
	const u32 size = rs_copy_user_string(to, (unsigned long)path, RS_MAX_PATH);

	if (size < RS_MAX_PATH || !to[size - 1])
		return size;
	memcpy(to + RS_MAX_PATH - sizeof(RS_CUT_MARK), RS_CUT_MARK, sizeof(RS_CUT_MARK));
	return RS_MAX_PATH;
}
