/* SPDX-License-Identifier: MIT */
/* The probes that a program has built in (USDT), which its section .note.stapsdt describes. */
#ifndef CODE_STATIC_PROBES_H
#define CODE_STATIC_PROBES_H

#include "code/image.h"
#include "uapi/sites.h"

/* One place at which a probe fires. Its texts last only for the call that is given it. */
struct static_probe {
	const char *name; /* PROVIDER:NAME */
	uint64_t address; /* of a no-op */
	uint64_t semaphore; /* the address of a count that turns the probe on, or 0 */
	const char *arguments; /* such as "-4@%edi 8@16(%rbp)" */
};

/* Returns 0 to go on. */
typedef int static_probe_taker(void *context, const struct static_probe *probe);

/* Gives @take each probe of @image. Returns the first result that is not 0, or else 0. */
int static_probes_each(const struct code_image *image, static_probe_taker *take, void *context);

/* Fills in the arguments of @site. Returns how many of them cannot be read, such as floats. */
size_t static_probe_read_arguments(struct rs_static_site *site, const struct code_image *image,
				   const struct static_probe *probe);

#endif
