// SPDX-License-Identifier: MIT
/* Finds the functions that a user probe names, and explains why they cannot be probed if so. */
#include "capture/user_probe.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/suggest.h"
#include "capture/netlink.h"
#include "capture/probe_errors.h"
#include "capture/static_probe.h"
#include "code/static_probes.h"
#include "symbols/loader.h"

/* Returns 0, or -1 after saying why. Call close_image() either way. */
static int open_image(struct code_image *image, const char *path)
{
	const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

	*image = (struct code_image){ .fd = fd };
	if (fd < 0)
		return fail(
			"cannot open %s for --probe: %s.\nGive the path of the program or library.",
			path, strerror(errno));
	if (!image_init(image, path, fd))
		return fail(
			"%s is not a program or library for this machine.\nFor a script, probe its interpreter.",
			path);
	return 0;
}

static void close_image(struct code_image *image)
{
	if (image->fd >= 0)
		close(image->fd);
	image_destroy(image);
}

static void warn_of_instants(const struct probe *probe, const struct sites *sites)
{
	const char *loops = "";

	if (sites->loops_to_entry)
		loops = " It loops back to its entry, so one call may give many.";
	pr_warn("the probe on '%s' records instants, without a duration or a result: %s.%s",
		probe->function, sites->why_instants, loops);
}

/* Adds a place at @function. @is_entry says that its address is known to be a function's entry. */
static int add_place(struct probe *probe, struct code_image *image,
		     const struct elf_function *function, bool is_entry)
{
	const struct elf_segment *segment = elf_segment_at(&image->elf, function->address);
	struct probe_place *place;
	const char *refusal;

	if (function->is_thumb || (elf_is_arm(&image->elf) && function->address & 1))
		return fail(
			"cannot probe '%s': it is Thumb code, and Linux has uprobes for ARM code only.\n"
			"Build it with -marm, or use --stacks cpu.",
			probe->function);
	if (!segment || !segment->is_code)
		return fail(
			"%s has no code at '%s'.\nGive the file that runs, and an address that nm shows for it.",
			image->path, probe->function);

	place = probe_add_place(probe);
	place->fd = fcntl(image->fd, F_DUPFD_CLOEXEC, 0);
	refusal = sites_init(&place->sites, image, function->address, is_entry);
	if (refusal)
		return fail("cannot probe '%s': %s.\n"
			    "Probe its caller, or another instruction that objdump -d shows.",
			    probe->function, refusal);
	if (place->sites.why_instants[0] && !probe->is_for_leaks)
		warn_of_instants(probe, &place->sites);
	return 0;
}

/* Adds a place at the @stub of the PLT through which @image calls the function. */
static int add_stub(struct probe *probe, struct code_image *image, uint64_t stub)
{
	pr_warn("the probe on '%s' sees only the calls that %s itself makes.", probe->function,
		image->path);
	return add_place(probe, image, &(struct elf_function){ .address = stub }, true);
}

static bool has_place_in(const struct probe *probe, const struct code_image *image)
{
	struct stat wanted, each;

	for (size_t i = 0; i < probe->place_count && !fstat(image->fd, &wanted); i++)
		if (!fstat(probe->places[i].fd, &each) && each.st_dev == wanted.st_dev &&
		    each.st_ino == wanted.st_ino)
			return true;
	return false;
}

/* Probes the calls that the program at @path makes, if it makes any. It frees @path. */
static int add_calls_from(struct probe *probe, char *path)
{
	const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	struct code_image image = { .fd = fd };
	uint64_t stub = 0;
	int result = 0;

	if (fd >= 0 && image_init(&image, path, fd) && !has_place_in(probe, &image))
		stub = image_stub_for(&image, probe->function);
	if (stub)
		result = add_stub(probe, &image, stub);
	close_image(&image);
	free(path);
	return result;
}

/* The vDSO is no file, and can have no uprobe. So its function is probed in those who call it. */
static int add_callers(struct probe *probe, const struct programs *programs)
{
	if (programs->command && add_calls_from(probe, loader_find(text_of(programs->command))))
		return -1;
	for (size_t i = 0; i < programs->pid_count; i++)
		if (add_calls_from(probe, xasprintf("/proc/%u/exe", programs->pids[i])))
			return -1;
	if (probe->place_count)
		return 0;
	return fail("cannot probe '%s': it is in the vDSO, where only its callers can be probed.\n"
		    "Name the program or library that calls it: --probe user:FILE:%s",
		    probe->function, probe->function);
}

/* Adds a place at the implementation that the loader chooses for an indirect function. */
static int add_chosen(struct probe *probe, struct code_image *image,
		      const struct programs *programs)
{
	struct elf_function chosen = { 0 };

	if (!loader_resolve_ifunc(image->path, probe->function, &chosen.address))
		return fail(
			"%s chooses its '%s' at run time, and it cannot be loaded here to find out which.\n"
			"Probe that implementation by its own name: --stacks cpu shows it.",
			image->path, probe->function);
	if (chosen.address == LOADER_IN_VDSO)
		return add_callers(probe, programs);
	return add_place(probe, image, &chosen, true);
}

/* Adds a place at @best, and at each other function of its name. Old versions are left out. */
static int add_namesakes(struct probe *probe, struct code_image *image,
			 const struct elf_function *best)
{
	const struct elf_functions *functions = &image->functions;
	const struct elf_function *last = best;

	if (add_place(probe, image, best, false))
		return -1;
	for (size_t i = 0; i < functions->count; i++) {
		const struct elf_function *each = &functions->all[i];
		const char *name = functions->names + each->name;

		if (probe_is_clone(name, probe->function))
			probe_warn_of_clone(probe, name);
		if (strcmp(name, probe->function) != 0 || each->is_hidden || each->is_indirect ||
		    each->address == best->address || each->address == last->address)
			continue;
		if (add_place(probe, image, each, false))
			return -1;
		last = each;
	}
	return 0;
}

static int fail_unknown(const struct probe *probe, const struct code_image *image)
{
	const struct elf_functions *functions = &image->functions;
	struct suggestion suggestion = suggestion_for(probe->function);
	const char *variant = NULL;

	for (size_t i = 0; i < functions->count && !variant; i++) {
		const char *name = functions->names + functions->all[i].name;

		suggestion_consider(&suggestion, name);
		if (probe_is_variant(name, probe->function))
			variant = name;
	}
	return probe_fail_unknown(probe, image->path, variant, suggestion.best);
}

/* The probe gives the name of a function that @image has or imports, or else an address. */
static int find_places(struct probe *probe, struct code_image *image,
		       const struct programs *programs)
{
	const struct elf_function *named = elf_function_named(&image->functions, probe->function);
	uint64_t stub;

	if (named && named->is_indirect)
		return add_chosen(probe, image, programs);
	if (named)
		return add_namesakes(probe, image, named);
	if (!strncmp(probe->function, "0x", 2)) {
		char *end;
		struct elf_function given = { .address = strtoull(probe->function, &end, 16) };

		named = elf_function_holding(&image->functions, given.address);
		given.is_thumb = named && named->is_thumb;
		if (!*end)
			return add_place(probe, image, &given, false);
	}
	stub = image_stub_for(image, probe->function);
	if (stub)
		return add_stub(probe, image, stub);
	return fail_unknown(probe, image);
}

int user_probe_locate(struct probe *probe, const struct programs *programs)
{
	char *path = loader_find(probe->file);
	struct code_image image;
	int result = open_image(&image, path);

	if (!result && probe->is_static)
		result = static_probe_find_places(probe, &image);
	else if (!result)
		result = find_places(probe, &image, programs);
	close_image(&image);
	free(path);
	return result;
}

static int match_static_probe(void *matches, const struct static_probe *found)
{
	name_matches_consider(matches, found->name);
	return 0;
}

int user_probe_match(const struct probe *pattern, struct name_matches *matches)
{
	char *path = loader_find(pattern->file);
	struct code_image image;
	const int result = open_image(&image, path);
	const struct elf_functions *functions = &image.functions;
	const struct elf_function *last = NULL;

	if (!result && pattern->is_static)
		static_probes_each(&image, match_static_probe, matches);
	/* Of the aliases at one address, the best is the last. */
	for (size_t i = functions->count; !pattern->is_static && i--;) {
		const struct elf_function *each = &functions->all[i];

		if (!each->is_hidden && (!last || last->address != each->address) &&
		    name_matches_consider(matches, functions->names + each->name))
			last = each;
	}
	close_image(&image);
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
	if (error == ENOSPC)
		return probe_fail_too_many(probe);
	return fail(
		"cannot probe '%s': %s.\nIts first instruction or its file system may not allow it. Probe its caller.",
		probe->function, strerror(error));
}

int user_probe_attach(struct probe *probe, uint8_t number, struct control *control, uint64_t token)
{
	for (size_t i = 0; i < probe->place_count; i++) {
		struct sites *sites = &probe->places[i].sites;
		const struct rs_static_site *static_site = &probe->places[i].static_site;
		const int fd = probe->places[i].fd;
		int error = control_probe_file(control, token, number, fd, sites->all, sites->count,
					       static_site);

		/* Older kernels for RISC-V refuse the compressed return instruction. */
		if (error == EINVAL && sites->count > 1) {
			sites_keep_only_call(sites, "the kernel refuses to probe its returns");
			error = control_probe_file(control, token, number, fd, sites->all,
						   sites->count, static_site);
			if (!error)
				warn_of_instants(probe, sites);
		}
		if (error)
			return fail_refused(probe, control, error);
	}
	return 0;
}
