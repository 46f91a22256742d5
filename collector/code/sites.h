/* SPDX-License-Identifier: MIT */
/* Chooses the breakpoints of a user probe. */
#ifndef CODE_SITES_H
#define CODE_SITES_H

#include "code/image.h"

struct sites {
	struct rs_site *all; /* the first records the call */
	size_t count;
	bool is_inside; /* the address is not a function's entry */
	bool has_other_convention; /* its arguments are not where C's would be */
	bool loops_to_entry; /* one call may pass the first site many times */
	char why_instants[160]; /* why its returns cannot be probed, or "" */
};

/*
 * Finds the sites for a probe at @address. Returns NULL, or else why there can be no probe.
 * @is_entry says that the address is known to be a function's entry. Destroy @sites either way.
 */
const char *sites_init(struct sites *sites, struct code_image *image, uint64_t address,
		       bool is_entry);
void sites_destroy(struct sites *sites);

/* Drops the sites at which calls end, for the reason @why. */
void sites_keep_only_call(struct sites *sites, const char *why);

#endif
