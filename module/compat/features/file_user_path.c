// SPDX-License-Identifier: GPL-2.0-only
#include <linux/fs.h>

const struct path *test(struct file *file);

const struct path *test(struct file *file)
{
	return file_user_path(file);
}
