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
#include "symbols/elf_file.h"
#include "symbols/loader.h"

#define MAX_FUNCTION_NAME 511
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

/*
 * Returns whether the symbol @name is @function under another name: a compiler's clone such as
 * NAME.isra.0, or a mangled C++ name, in which an identifier follows its length.
 */
static bool is_variant(const char *name, const char *function)
{
	const char *colon = strrchr(function, ':');
	const char *identifier = colon ? colon + 1 : function;
	char mangled[MAX_FUNCTION_NAME + 8];

	snprintf(mangled, sizeof(mangled), "%zu%s", strlen(identifier), identifier);
	if (!strncmp(name, "_Z", 2))
		return strstr(name, mangled);
	return !strncmp(name, function, strlen(function)) && name[strlen(function)] == '.' &&
	       !strstr(name, ".cold");
}

/* Says that @where lacks the function. @variant and @nearest are names to suggest, or NULL. */
static int fail_unknown(const struct probe *probe, const char *where, const char *variant,
			const char *nearest)
{
	const char *remedy = "Probe its caller, or load the module that has it.";

	if (variant)
		return fail("%s has '%s' only under another name.\nTry: --probe %.*s%s", where,
			    probe->function, (int)(probe->function - probe->text), probe->text,
			    variant);
	if (nearest)
		return fail(
			"%s has no function '%s'.\nDid you mean '%s'? If not, it may be inlined: probe its caller.",
			where, probe->function, nearest);
	if (probe_is_user(probe))
		remedy = "Probe its caller. In a stripped file, give its address, as in 0x1a40.";
	return fail("%s has no function '%s': it is unknown, or inlined wherever it is called.\n%s",
		    where, probe->function, remedy);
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
		if (is_variant(name, probe->function))
			variant = name;
	}
	return fail_unknown(probe, path, variant, suggestion.best);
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

/* Returns 0 if /proc/kallsyms has the function. Otherwise suggests another, and returns -1. */
static int look_in_kallsyms(const struct probe *probe)
{
	struct suggestion suggestion = suggestion_for(probe->function);
	char line[1024], name[MAX_FUNCTION_NAME + 1], type, *variant = NULL, *nearest = NULL;
	FILE *symbols = fopen("/proc/kallsyms", "re");
	bool is_there = false;

	if (!symbols)
		return fail_unknown(probe, "the kernel", NULL, NULL);
	/* Each line is "ADDRESS TYPE NAME", and maybe a tab and a module. */
	while (!is_there && fgets(line, sizeof(line), symbols)) {
		if (sscanf(line, "%*s %c %511s", &type, name) != 2 || !strchr("tTwW", type))
			continue;
		is_there = !strcmp(name, probe->function);
		if (!variant && is_variant(name, probe->function))
			variant = xasprintf("%s", name);
		suggestion_consider(&suggestion, name);
		/* The next line overwrites the name, so the best one must be copied. */
		if (suggestion.best == name) {
			free(nearest);
			suggestion.best = nearest = xasprintf("%s", name);
		}
	}
	fclose(symbols);
	if (!is_there)
		fail_unknown(probe, "the kernel", variant, nearest);
	free(variant);
	free(nearest);
	return is_there ? 0 : -1;
}

static int fail_unsupported(const struct probe *probe, const char *feature, const char *option)
{
	return fail("cannot probe '%s': this kernel has no %s.\nBuild it with %s=y.",
		    probe->function, feature, option);
}

/* Explains the errno with which the module refused the probe, and returns -1. */
static int fail_refused(const struct probe *probe, int error)
{
	const bool is_user = probe_is_user(probe);

	if (error == ENOPKG && is_user)
		return fail_unsupported(probe, "uprobes", "CONFIG_UPROBE_EVENTS");
	if (error == ENOPKG)
		return fail_unsupported(probe, "kprobes", "CONFIG_KPROBES");
	if (error == EADDRNOTAVAIL)
		return fail(
			"the kernel has several functions called '%s'.\nProbe a caller, whose name is its own.",
			probe->function);
	if (!is_user && (error == ENOENT || error == EINVAL) && look_in_kallsyms(probe))
		return -1;
	if (!is_user && error == EINVAL)
		return fail(
			"the kernel forbids a probe on '%s', which a probe itself may need.\nProbe its caller.",
			probe->function);
	return fail(
		"cannot probe '%s': %s.\nIts first instruction or its file system may not allow it. Probe its caller.",
		probe->function, strerror(error));
}

int probe_attach(struct probe *probe, struct control *control, uint64_t token)
{
	int error;

	if (probe_is_user(probe)) {
		error = control_probe_file(control, token, probe->fd, probe->offset);
		close(probe->fd);
	} else {
		error = control_probe_kernel(control, token, probe->function);
	}
	if (error)
		return fail_refused(probe, error);
	return 0;
}
