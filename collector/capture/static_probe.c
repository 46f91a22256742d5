// SPDX-License-Identifier: MIT
#include "capture/static_probe.h"

#include <fcntl.h>
#include <stdlib.h>

#include "base/escape.h"
#include "base/suggest.h"
#include "code/static_probes.h"

/* The two no-ops of ARM code. */
#define ARM_NOP 0xe320f000
#define ARM_MOV_R0_R0 0xe1a00000

struct search {
	struct probe *probe;
	const struct code_image *image;
	struct suggestion suggestion;
	char *nearest, *first;
	size_t unreadable; /* how many arguments */
};

/* Returns the offset in the file of @address, or 0. */
static uint64_t offset_of(const struct code_image *image, uint64_t address, bool is_code)
{
	const struct elf_segment *segment = elf_segment_at(&image->elf, address);

	if (!segment || segment->is_code != is_code)
		return 0;
	return address - segment->address + segment->offset;
}

/* A breakpoint of ARM's in Thumb code would change the program. */
static bool is_thumb(const struct code_image *image, uint64_t address, uint64_t offset)
{
	uint32_t *word;
	bool is_arm_nop;

	if (!elf_is_arm(&image->elf))
		return false;
	word = elf_file_read(&image->elf, image->fd, offset, sizeof(*word));
	is_arm_nop = word && !(address & 3) && (*word == ARM_NOP || *word == ARM_MOV_R0_R0);
	free(word);
	return !is_arm_nop;
}

static int add_site(struct search *search, const struct static_probe *found)
{
	const struct code_image *image = search->image;
	const uint64_t offset = offset_of(image, found->address, true);
	struct probe_place *place;

	/* The linker leaves the note of a function that it has dropped. */
	if (!offset)
		return 0;
	if (is_thumb(image, found->address, offset))
		return fail(
			"cannot probe '%s': it is Thumb code, and Linux has uprobes for ARM code only.\n"
			"Build it with -marm.",
			search->probe->function);
	place = probe_add_place(search->probe);
	place->fd = fcntl(image->fd, F_DUPFD_CLOEXEC, 0);
	place->sites = (struct sites){ .all = xcalloc(1, sizeof(struct rs_site)),
				       .count = 1,
				       .is_inside = true };
	place->sites.all[0] = (struct rs_site){ .offset = offset, .roles = RS_SITE_STATIC };
	if (found->semaphore)
		place->static_site.semaphore = offset_of(image, found->semaphore, false);
	search->unreadable += static_probe_read_arguments(&place->static_site, image, found);
	return 0;
}

static int consider(void *context, const struct static_probe *found)
{
	struct search *search = context;

	if (!strcmp(found->name, search->probe->function))
		return add_site(search, found);
	if (!search->first)
		search->first = printable(text_of(found->name));
	suggestion_consider(&search->suggestion, found->name);
	if (search->suggestion.best == found->name) {
		free(search->nearest);
		search->suggestion.best = search->nearest = printable(text_of(found->name));
	}
	return 0;
}

static int fail_unknown(const struct search *search)
{
	const char *path = search->image->path, *name = search->probe->function;

	if (search->nearest)
		return fail("%s has no static probe '%s'.\nDid you mean '%s'?", path, name,
			    search->nearest);
	if (search->first)
		return fail(
			"%s has no static probe '%s'.\nIt has such as '%s'. All are shown by: readelf -n",
			path, name, search->first);
	return fail(
		"%s has no static probes.\nBuild it with <sys/sdt.h>, or probe a function: --probe user:PATH:FUNCTION",
		path);
}

int static_probe_find_places(struct probe *probe, const struct code_image *image)
{
	struct search search = { probe, image, .suggestion = suggestion_for(probe->function) };
	int result = static_probes_each(image, consider, &search);

	if (!result && !probe->place_count)
		result = fail_unknown(&search);
	if (!result && search.unreadable)
		pr_warn("the probe '%s' has arguments that cannot be read, such as floats. They are left out.",
			probe->function);
	free(search.nearest);
	free(search.first);
	return result;
}
