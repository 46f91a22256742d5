// SPDX-License-Identifier: MIT
/* Finds the function that --probe names, and explains why it cannot be probed if so. */
#include "capture/probe.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "base/suggest.h"
#include "capture/kernel_probe.h"
#include "capture/probe_errors.h"
#include "symbols/elf_file.h"
#include "symbols/loader.h"

#define MAX_KERNEL_NAME 127

static bool has_prefix(const char *text, const char *prefix)
{
	return !strncasecmp(text, prefix, strlen(prefix));
}

int probe_parse(struct probe *probe, const char *text)
{
	bool has_place = has_prefix(text, "kernel:");
	struct text rest = text_of(text);
	int longest = MAX_KERNEL_NAME;

	*probe = (struct probe){ .text = text, .fd = -1 };
	text_split(&rest, ':');
	if (has_prefix(text, "user:")) {
		probe->file = text_split(&rest, ':');
		has_place = probe->file.size != 0;
		longest = MAX_FUNCTION_NAME;
	}
	probe->function = rest.start;
	if (!has_place || !rest.size)
		return fail("--probe '%s' does not say where the function is.\n"
			    "Give kernel:FUNCTION or user:PATH:FUNCTION.",
			    text);
	if (rest.size > (size_t)longest)
		return fail("the name in --probe '%.40s...' is too long.\nIt may have %d bytes.",
			    text, longest);
	return 0;
}

/* Sets @found to the function that the probe gives by its name or by its address. */
static int find_function(const struct probe *probe, const char *path,
			 const struct elf_functions *functions, struct elf_function *found)
{
	const struct elf_function *named = elf_function_named(functions, probe->function);
	struct suggestion suggestion = suggestion_for(probe->function);
	const char *variant = NULL;

	if (named) {
		*found = *named;
		return 0;
	}
	if (!strncmp(probe->function, "0x", 2)) {
		char *end;

		found->address = strtoull(probe->function, &end, 16);
		if (!*end)
			return 0;
	}
	for (size_t i = 0; i < functions->count && !variant; i++) {
		const char *name = functions->names + functions->all[i].name;

		suggestion_consider(&suggestion, name);
		if (probe_is_variant(name, probe->function))
			variant = name;
	}
	return probe_fail_unknown(probe, path, variant, suggestion.best);
}

/* Sets probe->offset: a uprobe is placed by its offset in the file, and not by an address. */
static int find_offset(struct probe *probe, const char *path, const struct elf_file *elf)
{
	struct elf_function function = { 0 };
	const struct elf_segment *segment;
	struct elf_functions functions;
	int result;

	elf_functions_init(&functions, elf, probe->fd);
	result = find_function(probe, path, &functions, &function);
	elf_functions_destroy(&functions);
	if (result)
		return -1;
	if (function.is_indirect && !loader_resolve_ifunc(path, probe->function, &function.address))
		return fail(
			"%s chooses its '%s' at run time, and it cannot be loaded here to find out which.\n"
			"Probe that implementation by its own name: --stacks cpu shows it.",
			path, probe->function);
	if (function.is_thumb || (elf_is_arm(elf) && function.address & 1))
		return fail(
			"cannot probe '%s': it is Thumb code, and Linux has uprobes for ARM code only.\n"
			"Build it with -marm, or use --stacks cpu.",
			probe->function);

	segment = elf_segment_at(elf, function.address);
	if (!segment || !segment->is_code)
		return fail(
			"%s has no code at '%s'.\nGive the file that runs, and an address that nm shows for it.",
			path, probe->function);
	probe->offset = function.address - segment->address + segment->offset;
	return 0;
}

int probe_locate(struct probe *probe)
{
	struct elf_file elf = { 0 };
	char *path;
	int result;

	if (!probe_is_user(probe))
		return 0;
	path = loader_find(probe->file);
	probe->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (probe->fd < 0)
		result = fail(
			"cannot open %s for --probe: %s.\nGive the path of the program or library.",
			path, strerror(errno));
	else if (!elf_file_init(&elf, probe->fd))
		result = fail(
			"%s is not a program or library for this machine.\nFor a script, probe its interpreter.",
			path);
	else
		result = find_offset(probe, path, &elf);
	elf_file_destroy(&elf);
	free(path);
	return result;
}

/* Explains the errno with which the module refused the probe, and returns -1. */
static int fail_refused(const struct probe *probe, int error)
{
	if (error == ENOPKG)
		return probe_fail_unsupported(probe, "uprobes", "CONFIG_UPROBE_EVENTS");
	return fail(
		"cannot probe '%s': %s.\nIts first instruction or its file system may not allow it. Probe its caller.",
		probe->function, strerror(error));
}

int probe_attach(struct probe *probe, struct control *control, uint64_t token)
{
	int error;

	if (!probe_is_user(probe))
		return kernel_probe_attach(probe, control, token);
	error = control_probe_file(control, token, probe->fd, probe->offset);
	close(probe->fd);
	if (error)
		return fail_refused(probe, error);
	return 0;
}
