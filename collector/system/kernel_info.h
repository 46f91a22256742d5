/* SPDX-License-Identifier: MIT */
/* What the running kernel tells about itself, without our module's help. */
#ifndef SYSTEM_KERNEL_INFO_H
#define SYSTEM_KERNEL_INFO_H

#include "base/base.h"

enum lockdown { LOCKDOWN_UNKNOWN, LOCKDOWN_NONE, LOCKDOWN_INTEGRITY, LOCKDOWN_CONFIDENTIALITY };

const char *kernel_release(void);
void kernel_boot_id(char *id, size_t room); /* "" without /proc */
enum lockdown kernel_lockdown(void);
bool kernel_forbids_modules(void);

/* Names the setting by which the kernel loads signed modules alone, or returns NULL. */
const char *kernel_signing_rule(void);

/* Returns the text of the kernel's .config, or NULL. The caller frees it and @path. */
char *kernel_config(char **path);
bool config_has(const char *config, const char *option);

/* As the kernel counts it for tracing and for modules: in the first user namespace. */
bool has_capability(int capability);
bool is_in_first_pid_namespace(void);

#endif
