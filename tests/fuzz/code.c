// SPDX-License-Identifier: MIT
/*
 * The input is an ELF file. Each function is probed, at its entry and at some places inside it, and
 * each static probe is read.
 */
#include "fuzz.h"

#include "code/sites.h"
#include "code/static_probes.h"

#define MAX_FUNCTIONS 32
#define MAX_OFFSET 12

static void probe(struct code_image *image, uint64_t address)
{
	struct sites sites;

	if (!sites_init(&sites, image, address, false)) {
		assert(sites.count >= 1 && sites.count <= RS_MAX_SITES);
		/* Either the calls' ends are seen, or the user is told why not. */
		assert(!(sites.all[0].roles & RS_SITE_CALL) == (sites.why_instants[0] != '\0'));
	}
	sites_destroy(&sites);
}

static int read_static_probe(void *image, const struct static_probe *probe)
{
	struct rs_static_site site = { 0 };

	static_probe_read_arguments(&site, image, probe);
	assert(site.argument_count <= RS_MAX_STATIC_ARGS);
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct input_file file = as_file(data, size);
	struct code_image image;

	if (image_init(&image, file.path, file.fd)) {
		probe(&image, image_stub_for(&image, "abort"));
		static_probes_each(&image, read_static_probe, &image);
		for (size_t i = 0; i < MIN(image.functions.count, MAX_FUNCTIONS); i++)
			for (uint64_t offset = 0; offset <= MAX_OFFSET; offset += 4)
				probe(&image, image.functions.all[i].address + offset);
	}
	image_destroy(&image);
	close(file.fd);
	return 0;
}
