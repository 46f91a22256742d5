/* SPDX-License-Identifier: MIT */
/* What the running kernel tells about itself and this process, without our module's help. */
#ifndef SYSTEM_KERNEL_INFO_H
#define SYSTEM_KERNEL_INFO_H

#include "base/base.h"

enum lockdown { LOCKDOWN_UNKNOWN, LOCKDOWN_NONE, LOCKDOWN_INTEGRITY, LOCKDOWN_CONFIDENTIALITY };

/* Returns what `uname -r` prints, in static memory. */
const char *kernel_release(void);

/* Puts this boot's UUID in @id, or "" if there is no /proc. */
void kernel_boot_id(char *id, size_t room);

/* Returns the lockdown mode, from securityfs or else from the kernel's command line. */
enum lockdown kernel_lockdown(void);

/* Returns whether kernel.modules_disabled is set. */
bool kernel_forbids_modules(void);

/* Returns the name of the setting by which the kernel loads only signed modules, or NULL. */
const char *kernel_signing_rule(void);

/*
 * Returns the text of the kernel's .config and sets @path, or returns NULL. The caller frees
 * both.
 */
char *kernel_config(char **path);

/* Returns whether the text @config has CONFIG_@option=y. */
bool config_has(const char *config, const char *option);

/* Returns whether we have @capability in the first user namespace, as tracing and modules need. */
bool has_capability(int capability);

/* Returns whether our pids are the kernel's own. */
bool is_in_first_pid_namespace(void);

#endif
