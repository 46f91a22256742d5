// SPDX-License-Identifier: MIT
/*
 * Runs modprobe, and works out the cause of a failure from its output and the kernel's log.
 *
 * Each explain_*() returns a cause and its remedy for the caller to free, or NULL if it sees
 * none.
 */
#include "system/modprobe.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/contents.h"
#include "system/kernel_info.h"
#include "system/module_file.h"

/* /sbin is not on every user's PATH. */
#define MODPROBE "/sbin/modprobe"

bool module_is_unloaded(void)
{
	return !access("/sys/module", F_OK) && access("/sys/module/" MODULE_NAME, F_OK);
}

/* modprobe passes on little more than an errno. The reason is in the kernel's log. */
struct refusal {
	const char *output; /* modprobe's */
	const char *log; /* what the kernel logged while modprobe ran */
};

static bool mentions(const struct refusal *refusal, const char *words)
{
	return strstr(refusal->output, words) || strstr(refusal->log, words);
}

static char *explain_signing(const struct module_file *file, const struct refusal *refusal)
{
	/* Lockdown does not show unless securityfs is mounted. */
	const char *rule = kernel_signing_rule();

	if (!rule && mentions(refusal, "Lockdown:"))
		rule = "lockdown";
	if (!file->is_signed)
		return module_file_check_signature(file, rule);
	if (mentions(refusal, "unavailable key") || mentions(refusal, "Lockdown:"))
		return xasprintf(
			"%s is signed with a key that this kernel does not trust.\n" SIGNING_REMEDY
			"\nUnder Secure Boot, enrol yours: mokutil --import CERT",
			file->path);
	if (mentions(refusal, "Key was rejected") || mentions(refusal, "unsupported crypto"))
		return xasprintf(
			"this kernel rejects the signature of %s: the file has changed, or "
			"the kernel lacks that hash or key.\n" SIGNING_REMEDY,
			file->path);
	return NULL;
}

/* Looks for signs that the module was built for another kernel. */
static char *explain_mismatch(const struct module_file *file, const struct refusal *refusal)
{
	static const char *const signs[] = { "version magic", "disagrees about version",
					     "Unknown symbol", "section size must match" };
	char *reason = module_file_check_release(file);

	for (size_t i = 0; !reason && i < ARRAY_SIZE(signs); i++) {
		const char *line = strstr(refusal->log, signs[i]);

		if (line)
			reason = xasprintf(
				"%s was built for another configuration of Linux %s: %.*s\n" REBUILD_REMEDY,
				file->path, file->release, (int)strcspn(line, "\n"), line);
	}
	return reason;
}

/* Falls back on the first line of modprobe's own output, and so never returns NULL. */
static char *explain_refusal(const char *path, const struct refusal *refusal)
{
	const char *remedy = "The kernel's log (dmesg) may say more.";
	struct module_file file;
	char *unreadable = module_file_read(&file, path);
	char *reason = NULL;

	if (unreadable) {
		remedy = unreadable;
	} else {
		/* The kernel checks the signature first. */
		reason = explain_signing(&file, refusal);
		if (!reason)
			reason = explain_mismatch(&file, refusal);
	}
	if (!reason)
		reason = xasprintf("modprobe did not load %s: %.*s\n%s", path,
				   (int)strcspn(refusal->output, "\n"), refusal->output, remedy);
	free(unreadable);
	return reason;
}

/* Returns NULL if the module is then loaded. Otherwise returns why not, for the caller to free. */
static char *run_modprobe(const char *path)
{
	const char *argv[] = { MODPROBE, MODULE_NAME, NULL };
	const int log_fd = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	char *output, *log = NULL, *reason = NULL;
	bool succeeded;

	if (access(MODPROBE, X_OK))
		argv[0] = "modprobe";
	if (log_fd >= 0)
		lseek(log_fd, 0, SEEK_END);
	output = contents_of_program(argv, &succeeded).text;
	if (!output) {
		reason = xasprintf("cannot run modprobe to load the ringside module: %s.\n"
				   "Load it with: sudo insmod %s",
				   strerror(errno), path);
	} else if (module_is_unloaded()) {
		log = contents_of_fd(log_fd).text;
		reason = explain_refusal(path, &(struct refusal){ output, log ? log : "" });
	}
	if (log_fd >= 0)
		close(log_fd);
	free(output);
	free(log);
	return reason;
}

int load_module_if_needed(void)
{
	char *path, *reason;

	if (!module_is_unloaded())
		return 0;
	if (kernel_forbids_modules())
		return fail(MODULES_FORBIDDEN);

	path = module_file_find();
	if (!path)
		reason = module_file_explain_absence();
	else if (!has_capability(CAP_SYS_MODULE))
		reason = xasprintf(
			"the ringside module is not loaded, and there is no permission to "
			"load it.\nRun ringside as root, for example with sudo.");
	else
		reason = run_modprobe(path);
	free(path);
	if (!reason)
		return 0;
	pr_err("%s", reason);
	free(reason);
	return -1;
}
