/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RS_FUNCTION_H
#define RS_FUNCTION_H

#include <linux/fs.h>

/* A function of the kernel's, or a place in a file. */
struct rs_target {
	const char *symbol;
	struct file *file;
	loff_t offset;
};

/* Probes are numbered from 0, as they are added. */
int rs_functions_add(const struct rs_target *target);

/* Returns how many calls the kernel had no room to follow. */
u64 rs_functions_remove_all(void);

#endif
