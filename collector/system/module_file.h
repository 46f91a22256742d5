/* SPDX-License-Identifier: MIT */
/*
 * ringside.ko on the disk: where it is, and what this kernel would make of it.
 * Every text that is returned is the caller's to free.
 */
#ifndef SYSTEM_MODULE_FILE_H
#define SYSTEM_MODULE_FILE_H

#include "base/base.h"

#define MODULE_NAME "ringside"

struct module_file {
	const char *path;
	char release[128]; /* of the kernel that it was built for */
	char version[32]; /* ringside's own */
	bool is_signed;
};

/* Returns the path of the file that modprobe would load, or NULL. */
char *module_file_find(void);

/* Returns why there is no such file, and the remedy. */
char *module_file_explain_absence(void);

/* The next three return NULL if all is well, and otherwise a cause and its remedy. */

/* Fills in @file from the module at @path, which may be compressed and must outlive @file. */
char *module_file_read(struct module_file *file, const char *path);

/* Checks that the module was built for the running kernel's release. */
char *module_file_check_release(const struct module_file *file);

/* Checks that it is signed, unless @signing_rule, from kernel_signing_rule(), is NULL. */
char *module_file_check_signature(const struct module_file *file, const char *signing_rule);

#define REBUILD_REMEDY                                                                 \
	"Rebuild it against this kernel's own tree: make module KDIR=..., then: sudo " \
	"make modules_install"
#define SIGNING_REMEDY \
	"Sign it with a key that the kernel trusts: scripts/sign-file sha256 KEY CERT ringside.ko"

#endif
