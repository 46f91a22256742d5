// SPDX-License-Identifier: MIT
/* Finds the module under /lib/modules, and reads its .modinfo. */
#include "system/module_file.h"

#include <errno.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>

#include "base/contents.h"
#include "base/text.h"
#include "system/kernel_info.h"
#include "system/path.h"

#define MODULES "/lib/modules/"
#define FILE_NAME MODULE_NAME ".ko"
#define SIGNATURE_END "~Module signature appended~\n"

char *module_file_find(void)
{
	char *index_path = xasprintf(MODULES "%s/modules.dep", kernel_release());
	char *index = contents_of_file(index_path).text;
	char *rest = index, *path = NULL;

	/* Each line is "PATH: DEPENDENCIES". A compressed module has a suffix after its name. */
	while (rest && !path) {
		char *line = strsep(&rest, "\n");

		line[strcspn(line, ":")] = '\0';
		if (!text_starts_with(text_of(file_name_of(line)), FILE_NAME))
			continue;
		if (*line == '/')
			path = xasprintf("%s", line);
		else
			path = xasprintf(MODULES "%s/%s", kernel_release(), line);
	}
	free(index);
	free(index_path);
	return path;
}

/* Returns a path where kbuild or dkms has put the module, or NULL. @release may be a pattern. */
static char *find_unindexed(const char *release)
{
	static const char *const folders[] = { "", "*/", "updates/dkms/" };
	char *path = NULL;

	for (size_t i = 0; !path && i < ARRAY_SIZE(folders); i++) {
		char *pattern = xasprintf(MODULES "%s/%s" FILE_NAME "*", release, folders[i]);
		glob_t found = { 0 };

		if (!glob(pattern, 0, NULL, &found))
			path = xasprintf("%s", found.gl_pathv[0]);
		globfree(&found);
		free(pattern);
	}
	return path;
}

char *module_file_explain_absence(void)
{
	char *here = find_unindexed(kernel_release()), *elsewhere = find_unindexed("*"), *text;

	if (here)
		text = xasprintf("the ringside module is not loaded, and modprobe does not know of "
				 "%s.\nRun: sudo depmod",
				 here);
	else if (elsewhere)
		text = xasprintf("the ringside module is not loaded, and is installed only for "
				 "another kernel than this %s: %s.\n" REBUILD_REMEDY,
				 kernel_release(), elsewhere);
	else
		text = xasprintf("the ringside module is not loaded, nor installed for Linux %s.\n"
				 "Load it with: sudo insmod ringside.ko (or install it: sudo make "
				 "modules_install)",
				 kernel_release());
	free(here);
	free(elsewhere);
	return text;
}

/* Returns the value after @key, or "". .modinfo is a run of strings, so no ELF reader is needed. */
static const char *find_info(const struct contents *contents, const char *key)
{
	const char *end = contents->text + contents->size;

	for (const char *at = contents->text; at < end; at += strlen(at) + 1)
		if (!strncmp(at, key, strlen(key)))
			return at + strlen(key);
	return "";
}

char *module_file_read(struct module_file *file, const char *path)
{
	const struct contents contents = contents_of_file(path);
	const size_t mark = strlen(SIGNATURE_END);
	const char *magic;
	bool is_ours;

	*file = (struct module_file){ .path = path };
	if (!contents.text && errno == ENOPKG)
		return xasprintf("cannot unpack %s.\nInstall the program that packed it.", path);
	if (!contents.text)
		return xasprintf(
			"cannot read %s: %s.\nCheck the name, or install the module again.", path,
			strerror(errno));

	magic = find_info(&contents, "vermagic=");
	is_ours = *magic && !strcmp(find_info(&contents, "name="), MODULE_NAME);
	copy_text(file->release, sizeof(file->release), magic, strcspn(magic, " "));
	copy_text(file->version, sizeof(file->version), find_info(&contents, "version="), SIZE_MAX);
	file->is_signed = contents.size >= mark &&
			  !memcmp(contents.text + contents.size - mark, SIGNATURE_END, mark);
	free(contents.text);
	if (is_ours)
		return NULL;
	return xasprintf("%s is not the ringside module, or is damaged.\n" REBUILD_REMEDY, path);
}

char *module_file_check_release(const struct module_file *file)
{
	if (!strcmp(file->release, kernel_release()))
		return NULL;
	return xasprintf("%s was built for Linux %s, and this is %s.\n" REBUILD_REMEDY, file->path,
			 file->release, kernel_release());
}

char *module_file_check_signature(const struct module_file *file, const char *signing_rule)
{
	if (!signing_rule || file->is_signed)
		return NULL;
	return xasprintf(
		"%s is not signed, and this kernel loads only signed modules (%s).\n" SIGNING_REMEDY
		"\nStripping a module removes its signature: strip it first.",
		file->path, signing_rule);
}
