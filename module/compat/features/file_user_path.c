// SPDX-License-Identifier: GPL-2.0-only
/* Compiles if file_user_path() exists. */
#include <linux/fs.h>

const struct path *test(struct file *file);

const struct path *test(struct file *file)
{
	return file_user_path(file);
}
