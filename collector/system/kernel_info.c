// SPDX-License-Identifier: MIT
/* Reads the kernel's settings from /proc, /sys and /boot. */
#include "system/kernel_info.h"

#include <linux/capability.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/contents.h"

/* The kernel gives its first namespaces fixed inodes. */
#define FIRST_USER_NAMESPACE 0xeffffffdU
#define FIRST_PID_NAMESPACE 0xeffffffcU

#define LOCKDOWN_PATH "/sys/kernel/security/lockdown"

static bool file_has(const char *path, const char *word)
{
	char *text = contents_of_file(path).text;
	const bool has = text && strstr(text, word);

	free(text);
	return has;
}

const char *kernel_release(void)
{
	static struct utsname system;

	uname(&system);
	return system.release;
}

void kernel_boot_id(char *id, size_t room)
{
	char *text = contents_of_file("/proc/sys/kernel/random/boot_id").text;

	id[0] = '\0';
	if (text)
		copy_text(id, room, text, strcspn(text, "\n"));
	free(text);
}

enum lockdown kernel_lockdown(void)
{
	if (file_has(LOCKDOWN_PATH, "[none]"))
		return LOCKDOWN_NONE;
	if (file_has(LOCKDOWN_PATH, "[integrity]"))
		return LOCKDOWN_INTEGRITY;
	if (file_has(LOCKDOWN_PATH, "[confidentiality]"))
		return LOCKDOWN_CONFIDENTIALITY;
	/*
	 * There is no securityfs. The kernel's log is no guide, since it rate-limits these
	 * lines.
	 */
	if (file_has("/proc/cmdline", "lockdown=confidentiality"))
		return LOCKDOWN_CONFIDENTIALITY;
	if (file_has("/proc/cmdline", "lockdown=integrity"))
		return LOCKDOWN_INTEGRITY;
	return LOCKDOWN_UNKNOWN;
}

bool kernel_forbids_modules(void)
{
	return file_has("/proc/sys/kernel/modules_disabled", "1");
}

const char *kernel_signing_rule(void)
{
	if (file_has("/sys/module/module/parameters/sig_enforce", "Y"))
		return "module.sig_enforce";
	if (kernel_lockdown() >= LOCKDOWN_INTEGRITY)
		return "lockdown";
	return NULL;
}

char *kernel_config(char **path)
{
	char *places[] = {
		xasprintf("/proc/config.gz"),
		xasprintf("/boot/config-%s", kernel_release()),
		xasprintf("/lib/modules/%s/config", kernel_release()),
		xasprintf("/lib/modules/%s/build/.config", kernel_release()),
	};
	char *config = NULL;

	*path = NULL;
	for (size_t i = 0; i < ARRAY_SIZE(places) && !config; i++) {
		config = contents_of_file(places[i]).text;
		if (config)
			*path = xasprintf("%s", places[i]);
	}
	for (size_t i = 0; i < ARRAY_SIZE(places); i++)
		free(places[i]);
	return config;
}

bool config_has(const char *config, const char *option)
{
	char *line = xasprintf("\nCONFIG_%s=y\n", option);
	const bool has = strstr(config, line);

	free(line);
	return has;
}

/* Returns true too if @link is missing: a kernel without namespaces has only the first. */
static bool is_in_namespace(const char *link, ino_t inode)
{
	struct stat info;

	return stat(link, &info) || info.st_ino == inode;
}

bool has_capability(int capability)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];

	if (syscall(SYS_capget, &header, sets))
		return false;
	if (!(sets[capability / 32].effective & (1U << (capability % 32))))
		return false;
	return is_in_namespace("/proc/self/ns/user", FIRST_USER_NAMESPACE);
}

bool is_in_first_pid_namespace(void)
{
	return is_in_namespace("/proc/self/ns/pid", FIRST_PID_NAMESPACE);
}
