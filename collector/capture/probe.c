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
#include "capture/netlink.h"
#include "capture/probe_errors.h"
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
		named = elf_function_holding(functions, found->address);
		found->is_thumb = named && named->is_thumb;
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

static void warn_of_instants(const struct probe *probe)
{
	const char *loops = "";

	if (probe->sites.loops_to_entry)
		loops = " It loops back to its entry, so one call may give many.";
	pr_warn("the probe on '%s' records instants, without a duration or a result: %s.%s",
		probe->function, probe->sites.why_instants, loops);
}

static int find_sites(struct probe *probe, struct image *image)
{
	struct elf_function function = { 0 };
	const struct elf_segment *segment;
	const char *path = image->path, *refusal;

	if (find_function(probe, path, &image->functions, &function))
		return -1;
	if (function.is_indirect && !loader_resolve_ifunc(path, probe->function, &function.address))
		return fail(
			"%s chooses its '%s' at run time, and it cannot be loaded here to find out which.\n"
			"Probe that implementation by its own name: --stacks cpu shows it.",
			path, probe->function);
	if (function.is_thumb || (elf_is_arm(&image->elf) && function.address & 1))
		return fail(
			"cannot probe '%s': it is Thumb code, and Linux has uprobes for ARM code only.\n"
			"Build it with -marm, or use --stacks cpu.",
			probe->function);

	segment = elf_segment_at(&image->elf, function.address);
	if (!segment || !segment->is_code)
		return fail(
			"%s has no code at '%s'.\nGive the file that runs, and an address that nm shows for it.",
			path, probe->function);
	refusal = sites_init(&probe->sites, image, function.address, function.is_indirect);
	if (refusal)
		return fail("cannot probe '%s': %s.\n"
			    "Probe its caller, or another instruction that objdump -d shows.",
			    probe->function, refusal);
	if (probe->sites.why_instants[0])
		warn_of_instants(probe);
	return 0;
}

int probe_locate(struct probe *probe)
{
	struct image image = { 0 };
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
	else if (!image_init(&image, path, probe->fd))
		result = fail(
			"%s is not a program or library for this machine.\nFor a script, probe its interpreter.",
			path);
	else
		result = find_sites(probe, &image);
	image_destroy(&image);
	free(path);
	return result;
}

/* Explains the errno with which the module refused the probe, and returns -1. */
static int fail_refused(const struct probe *probe, const struct control *control, int error)
{
	if (error == EDEADLK)
		return fail(
			"cannot probe '%s': %s, and placing a uprobe would block every fork until it recovers.\n"
			"Record without user probes to see what it waits for.",
			probe->function, netlink_reason(control));
	if (error == ENOPKG)
		return probe_fail_unsupported(probe, "uprobes", "CONFIG_UPROBE_EVENTS");
	return fail(
		"cannot probe '%s': %s.\nIts first instruction or its file system may not allow it. Probe its caller.",
		probe->function, strerror(error));
}

int probe_attach(struct probe *probe, struct control *control, uint64_t token)
{
	struct sites *sites = &probe->sites;
	int error;

	if (!probe_is_user(probe))
		return kernel_probe_attach(probe, control, token);
	error = control_probe_file(control, token, probe->fd, sites->all, sites->count);
	/* Older kernels for RISC-V refuse the compressed return instruction. */
	if (error == EINVAL && sites->count > 1) {
		sites_keep_only_call(sites, "the kernel refuses to probe its returns");
		error = control_probe_file(control, token, probe->fd, sites->all, sites->count);
		if (!error)
			warn_of_instants(probe);
	}
	close(probe->fd);
	sites_destroy(sites);
	if (error)
		return fail_refused(probe, control, error);
	return 0;
}
